"""The Bayesian tree-substitution grammar of Cohn, Goldwater and Blunsom (2009).

A tree is made of *fragments*, each substituted at a leaf of another. Those with the root X come
from a Pitman-Yor process, so a fragment e that has c customers at t tables has the probability

    P(e | X) = (c - d t + (s + d T) P0(e | X)) / (s + C)

where X's restaurant has C customers at T tables, and X has the discount d and the strength s. The
base P0 grows a fragment by a PCFG's rules, and stops at each new node Y with Y's *stop*
probability. That PCFG is the grammar of the rung below. If it has subcategories, they are drawn
along with the fragments' boundaries, much as in Shindo et al. (2012).
"""
