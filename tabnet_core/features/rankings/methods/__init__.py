"""One file a method. The registry finds every `Method` that a module here defines.

Pages import these modules for their texts, so heavy libraries load inside the `rank` functions.
"""
