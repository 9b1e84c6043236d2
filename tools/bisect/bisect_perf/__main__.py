from bisect_perf.cli import main

main()
