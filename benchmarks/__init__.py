"""Run each as `python -m benchmarks.NAME` in a checkout, on a quiet machine."""
