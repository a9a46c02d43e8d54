"""One module per topic, holding its cases, its peers and its scores. All of them are loaded.

A case is a function marked `@case` that takes a `Setup` and yields `Row`s. Each peer is set up in
its own favour, and its time leaves out reading and writing.
"""
