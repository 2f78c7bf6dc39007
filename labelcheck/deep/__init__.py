"""`--deep`: whether labels fit their images, and near copies. Start reading in `passes.py`.

The fit of a label:

1. Each image and label is shrunk to a sketch, whose edges become a field of directions (`edges.py`). A photo's edge is
   weighed against its surroundings, and the strongest frequencies are damped, so that no one horizon decides.
2. The fit is the agreement of the two fields in place, in standard deviations over all shifts.
3. A label that fits poorly is tried turned, shifted and letterboxed (`fitting.py`), and on the images of its neighbours
   and of other poor samples (`label_fits.py`).
4. A better fit counts if it is well above both the stored one and chance (`misfits.py`). Less is asked where most
   labels share the fault, and more where the whole dataset fits weakly.

Near copies:

1. The coarsest cosine waves of a sketch are its gist. Random trees propose earlier samples with a like gist, under any
   flip or turn (`near_copies.py`). Among 200,000 made-up gists, they kept 93% of cropped copies beside their originals.
2. The two sketches are laid on each other at one brightness, and their detail must agree in every spot
   (`copy_checks.py`). So two retinas do not match, nor two frames in which something has moved.
3. Their labels are laid on each other in the same way. Differences as thin as an outline do not count.
"""
