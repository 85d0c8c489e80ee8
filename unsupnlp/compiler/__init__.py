"""A compiler from Bayesian models to Gibbs samplers, after Daumé's Hierarchical Bayes Compiler.

`language/` turns a model file into a network of variables. `inputs/` gives those their sizes and
values, and proves every index. `plan` chooses each update, `generation/` writes them as C,
`building` compiles that, and `ladder` runs it.
"""
