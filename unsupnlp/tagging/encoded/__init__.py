"""`--encoder`: a pretrained encoder's vectors, as evidence for tags, heads and relations."""
