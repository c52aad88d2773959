"""The run store, the stages of an analysis and the worker that executes them."""
