"""Stage 1: from paths and lists to samples.

`listing` gives the files, `names` splits their names into an id and words, `links` matches kinds of files by id,
`pairing` chooses among the matches, and `dataset` puts it all together.
"""
