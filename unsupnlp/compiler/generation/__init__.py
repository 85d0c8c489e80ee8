"""From a network and a plan to C. Sizes and data are arguments, and never part of the code."""
