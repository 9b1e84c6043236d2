name: bisect-perf compare
description: Pass a pull request only if a performance regression is ruled out.

inputs:
  package:
    description: The repository's path, or a name on the index.
    default: .
  base:
    description: The revision to compare with. For a pull request's merge commit, the default is the target branch.
    default: HEAD^1
  head:
    description: The revision under test.
    default: HEAD
  suite:
    description: An asv benchmarks folder.
    default: ""
  script:
    description: A script or notebook.
    default: ""
  pytest:
    description: A file or a folder of tests to time.
    default: ""
  stmt:
    description: A statement to time, as in timeit.
    default: ""
  setup:
    description: What runs once before stmt.
    default: ""
  bench:
    description: Only the benchmarks whose names match this regular expression.
    default: ""
  min-change:
    description: The smallest slowdown of interest, in percent.
    default: ""
  budget:
    description: The limit for the whole comparison, such as 20m.
    default: ""
  options:
    description: Other options of `bisect-perf compare`, one a line, such as --with=numpy<2.
    default: ""
  arguments:
    description: The script's arguments, one a line.
    default: ""
  accept-label:
    description: A pull request with this label passes although it is slower. The slowdown is still reported.
    default: accept-slowdown
  token:
    description: It keeps one comment on the pull request up to date, if it may write. Empty turns that off.
    default: ${{ github.token }}
  allow-inconclusive:
    description: With true, a comparison that can neither confirm nor rule out a regression only gives a warning.
    default: "false"

outputs:
  verdict:
    description: found, no-change or inconclusive.
    value: ${{ steps.compare.outputs.verdict }}
  report:
    description: The folder that holds report.md and report.json.
    value: ${{ steps.compare.outputs.report }}

# Inputs reach the scripts through `env` alone, so none is ever read as shell text.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install bisect-perf
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # In a container, this Python finds its library only so. `update-environment: false` does not set it.
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/bisect-perf/tool"
        "$RUNNER_TEMP/bisect-perf/tool/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/bisect-perf/cache
        key: bisect-perf-1-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-
        restore-keys: bisect-perf-1-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-

    - id: compare
      name: Compare
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_SCRIPT: ${{ inputs.script }}
        INPUT_PYTEST: ${{ inputs.pytest }}
        INPUT_STMT: ${{ inputs.stmt }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_BENCH: ${{ inputs.bench }}
        INPUT_MIN_CHANGE: ${{ inputs.min-change }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        LABEL: ${{ inputs.accept-label }}
        HAS_LABEL: ${{ contains(github.event.pull_request.labels.*.name, inputs.accept-label) }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        unset PYTHON
        home="$RUNNER_TEMP/bisect-perf"
        report="$(mktemp -d "$home/report.XXXXXX")"
        words=(compare)
        option() { if [[ -n "$2" ]]; then words+=("--$1=$2"); fi; }
        lines() { while IFS= read -r line; do if [[ -n "$line" ]]; then words+=("$line"); fi; done <<< "$1"; }
        option suite "$INPUT_SUITE"
        option script "$INPUT_SCRIPT"
        option pytest "$INPUT_PYTEST"
        option stmt "$INPUT_STMT"
        option setup "$INPUT_SETUP"
        option bench "$INPUT_BENCH"
        option min-change "$INPUT_MIN_CHANGE"
        option budget "$INPUT_BUDGET"
        lines "$INPUT_OPTIONS"
        if [[ "$HAS_LABEL" == true ]]; then words+=(--accept=. "--reason=The pull request has the label $LABEL."); fi
        words+=(--fresh "--cache-dir=$home/cache" "--out=$report" -- "$INPUT_PACKAGE" "$INPUT_BASE" "$INPUT_HEAD")
        lines "$INPUT_ARGUMENTS"

        status=0
        "$home/tool/bin/bisect-perf" "${words[@]}" || status=$?
        verdict=""
        if [[ -f "$report/report.json" ]]; then
          verdict="$(sed -n 's/^  "verdict": "\([a-z-]*\)",$/\1/p' "$report/report.json")"
          cat "$report/report.md" >> "$GITHUB_STEP_SUMMARY"
        else
          echo "bisect-perf could not compare the revisions. The step's log says why." >> "$GITHUB_STEP_SUMMARY"
        fi

        # The cache is saved anew only when it holds other dependencies.
        "$home/tool/bin/bisect-perf" cache --prune 14 "--cache-dir=$home/cache" || true
        contents="$(printf '%s\n' "$home"/cache/*/dependencies/* | git hash-object --stdin)"
        printf '%s\n' "status=$status" "verdict=$verdict" "report=$report" "contents=$contents" >> "$GITHUB_OUTPUT"

    - id: comment
      name: Comment on the pull request
      if: steps.compare.outputs.verdict != '' && github.event.pull_request.number && inputs.token != ''
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        REPORT: ${{ steps.compare.outputs.report }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TOKEN: ${{ inputs.token }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I "$GITHUB_ACTION_PATH/tools/action/comment.py" "$REPORT/report.md"

    - id: save
      if: steps.compare.outputs.verdict != '' && !endsWith(steps.restore.outputs.cache-matched-key, steps.compare.outputs.contents)
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/bisect-perf/cache
        key: bisect-perf-1-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ steps.compare.outputs.contents }}

    - id: judge
      name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.compare.outputs.status }}
        VERDICT: ${{ steps.compare.outputs.verdict }}
        ALLOW_INCONCLUSIVE: ${{ inputs.allow-inconclusive }}
      run: |
        case "$STATUS $VERDICT" in
          "0 "*) ;;
          "3 inconclusive" | "3 found")
            said="The comparison was inconclusive. The job summary says why."
            if [[ "$ALLOW_INCONCLUSIVE" == true ]]; then echo "::warning::$said"; exit 0; fi
            echo "::error::$said To pass such a job, set allow-inconclusive: true."; exit 3 ;;
          "1 found") echo "::error::A regression was confirmed. The job summary says where, why, and how to accept it."; exit 1 ;;
          *) echo "::error::bisect-perf could not compare the revisions."; exit "$STATUS" ;;
        esac
