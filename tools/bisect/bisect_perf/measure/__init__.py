"""What is measured, the executors that run blocks, and the sample store."""
