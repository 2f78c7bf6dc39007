"""Rules about a running loader. The other modules here decide them, since they need more than a file's facts."""

from labelcheck.causes.registry import declare_cause
from labelcheck.judge.registry import declare_rule

declare_rule(
    __name__,
    "loader-error",
    "error",
    """Your Dataset's `__getitem__`, or the collate step, raised an exception, crashed or hung.

    Training would stop at the same item. Items that fail in one way at one line make one finding. A sample is
    quarantined only if one of its files is damaged or absent, or holds a stray id that no working item has.

    The message gives the line of your code. `labelcheck.replay` fetches the item again, for a debugger.
    """,
    "loader",
)
declare_rule(
    __name__,
    "hidden-read-error",
    "warning",
    """An item tried to read a damaged or absent file, and still returned a target.

    Your dataset probably catches the error, and returns another sample or zeros. Training runs, but it never sees this
    sample, or it learns from a blank one. This rule quarantines nothing.

    Fetch or export the file again. `labelcheck scan` finds all such files, and puts their samples in its list.
    """,
    "loader",
)
declare_rule(
    __name__,
    "altered-label",
    "error",
    """Your loader turns the ids of the label file into other valid ids.

    Nothing crashes, and the model learns wrong classes. `ToTensor()` and then `.long()` leaves only zeros. A smooth
    resize puts class 5 between the classes 2 and 8.

    Follow the likely cause at the top of the report. It quarantines nothing.
    """,
    "loader",
)
declare_rule(
    __name__,
    "mismatched-pair",
    "error",
    """Your loader gives an image with a target that does not belong to it: the two files are named as different
    samples, or a transform moved only the image.

    Nothing crashes, and the model learns little. The second kind is found only with `deep=True`.

    Follow the likely cause at the top of the report. It quarantines nothing. If your task pairs one frame with the
    label of another, disable this rule.
    """,
    "loader",
)
declare_rule(
    __name__,
    "suspect-transform",
    "warning",
    """Your loader does something that is legal, and seldom meant: it merges classes, pads with a real class, blanks the
    images, or leaves them as BGR.

    Training runs, and the model is worse than it should be. BGR is found only with `deep=True`.

    Follow the likely cause at the top of the report. It quarantines nothing.
    """,
    "loader",
)
declare_rule(
    __name__,
    "classless-pixels",
    "warning",
    """Your loader returns a one-hot target in which some pixels are 0 in every channel.

    `mask == c` does this to each id that is no class. The loss learns nothing from these pixels. The rule does not fire
    if the label file holds a void marker.

    If the pixels are padding, nothing is wrong. If not, check the files with `labelcheck scan`.
    """,
    "loader",
)
declare_rule(
    __name__,
    "target-dtype",
    "warning",
    """Your loader returns targets of a type that the loss refuses.

    Cross-entropy needs int64, and stops with `expected scalar type Long`. Binary cross-entropy needs floats.

    Call `.long()` or `.float()` on the target. If your training loop does that, nothing is wrong.
    """,
    "loader",
)
declare_rule(
    __name__,
    "target-shape",
    "warning",
    """Your loader returns class ids with an extra axis, such as 1 x H x W.

    Cross-entropy needs H x W for each item, and stops with `only batches of spatial targets supported`.

    Call `.squeeze(0)` on the target. If your training loop does that, nothing is wrong.
    """,
    "loader",
)
declare_rule(
    __name__,
    "untraced-label",
    "note",
    """Items opened no label file that labelcheck could read.

    Their targets are checked. But a bad file cannot be told from a bad transform, so nothing is quarantined. This
    happens with labels that are held in memory, in an archive or in a database, or are drawn from polygons.

    If the labels are files too, check them with `labelcheck scan`.
    """,
    "loader",
)
declare_rule(
    __name__,
    "own-generator",
    "note",
    """A transform keeps a random generator of its own, which the seeds of Python, NumPy and PyTorch do not reach.

    labelcheck seeds those that it finds. If an item still differs between two tries, so may two reports, and
    `labelcheck.replay` cannot give the same item again.

    Keep the generator in an attribute of the dataset or the transform, or use the global one.
    """,
    "loader",
)


declare_cause(
    "fill-value",
    """The loader pads or rotates the labels, and fills them with a value that the loss refuses.

    Fill masks with the loss's ignore value.
    """,
)
declare_cause(
    "incomplete-map",
    """The loader maps most stored ids, and lets some through.

    Add each of them to the map, as a class or as the ignore value.
    """,
)
declare_cause(
    "divided-twice",
    """The loader divides masks of 0 to 255 by 255 twice.

    Divide only once. ToTensor() divides already.
    """,
)


declare_cause(
    "photometric-label",
    """The loader applies a step for photos to the labels too.

    Give ColorJitter, Normalize and their kin only the image. With torchvision v2, wrap the label in tv_tensors.Mask.
    """,
)
declare_cause(
    "merged-classes",
    """Many label files hold a valid class that no target holds.

    If you map ids in a loop, write into a copy: in place, a later step changes an earlier one's result. If the class is
    left out on purpose, nothing is wrong.
    """,
)
declare_cause(
    "class-as-padding",
    """The loader pads or rotates the labels, and fills them with a class that is not the background.

    Fill masks with the loss's ignore value.
    """,
)
declare_cause(
    "lost-image",
    """The images that the loader returns are flat, and their files are not.

    Look for a cast to integers after a division by 255, for two such divisions, or for a clip to 0..1 before one.
    """,
)
declare_cause(
    "bgr-images",
    """The loader reads images with OpenCV, and leaves blue in the first channel.

    Most pretrained models expect RGB, so call cv2.cvtColor(image, cv2.COLOR_BGR2RGB). If yours expects BGR, or converts
    by itself as MMSegmentation and Detectron2 do, nothing is wrong.
    """,
)
declare_cause(
    "image-moved-alone",
    """A transform turns, zooms or crops the image, and leaves the label as it is.

    Give the image and the label to one call of the transform, as torchvision v2 and Albumentations take them.
    """,
)
declare_cause(
    "swapped-axes",
    """The boxes of a loader reach outside their images, and would fit with x and y swapped.

    Give each box as left, top, right, bottom. np.where and an array's shape give y first.
    """,
)
