"""Discovery on names alone. No file exists: a stand-in says how each one looks."""

import random
import re

import make
import pytest

from labelcheck.files.stores import Store
from labelcheck.find.by_names import pair_by_names
from labelcheck.find.draft import NothingToCheck
from labelcheck.find.finish import finish
from labelcheck.find.listing import listing_of
from labelcheck.find.scope import Scope
from labelcheck.find.target import Target
from labelcheck.model.facts import Flatness, Look
from labelcheck.settings import Settings

N = 14
NUMBERED = "(?i)inst|object|pan"


def find(images, labels, others=(), /, **settings):
    photos = {*images, *(path for path in others if path.endswith(("jpg", "exr")))}

    def look(path):
        if "half" in path:
            return Look(Flatness.PHOTO if path in photos else Flatness.FLAT, shape=(5, 5))
        if "soft" in path:
            return Look(Flatness.SOFT, is_two_toned=path not in photos)
        if path in photos:
            return Look(Flatness.PHOTO, colored=True)
        is_colored, is_numbered = (bool(re.search(words, path)) for words in (r"(?i)color|rgb\b|human", NUMBERED))
        return Look(Flatness.FLAT, values=2 + is_numbered, colored=is_colored, is_two_toned=not is_numbered)

    def glance(paths):
        return list(map(look, paths))

    target = Target(
        Scope("/nowhere/set"), Store("/nowhere/set"), listing_of([*images, *labels, *others]), Settings(**settings)
    )
    return finish(pair_by_names(target, glance, target.listing.pictures), target, None).dataset


def spell(pattern):
    rng = random.Random(7)
    words = "ant bee cow doe eel fox gnu hen ibis jay koi lynx moth newt".split()  # noqa: SIM905
    return [
        pattern.format(
            i=i + 1,
            word=words[i],
            hash=f"{rng.getrandbits(96):024x}",
            token="".join(rng.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=25)),
            city=("ulm", "bad-honnef")[i % 2],
            split=("train", "val")[i // 7],
            frame=i % 7,
            clip=("bear", "car-turn")[i // 7],
        )
        for i in range(N)
    ]


def pairs_of(dataset):
    return {(sample.image_files[0], *sample.label_files) for sample in dataset.samples if sample.is_pair}


def missing_of(dataset):
    return {(missing.role, sample.files[0]) for sample in dataset.samples for missing in sample.missing}


BY_PRODUCT = re.compile(r"(?i)inst(?!ance_masks|ance_id)|object|pan(optic|_seg)|color|_rgb/|human|overlay|vis/|lids")
# The image, the label, and then sets that must lose.
LAYOUTS = [
    ("images/{i}.jpg", "masks/{i}.png"),
    ("images/{i}.jpg", "masks/{i:04d}.png"),
    ("images/{word}.jpg", "masks/{word}.png"),
    ("images/{hash}.jpg", "masks/{hash}.jpg"),
    ("images/{token}.jpg", "masks/{token}.png"),
    ("{word}.jpg", "{word}_mask.png"),
    ("{word}.jpg", "{word}.png"),
    ("{i}.png", "{i}_zzz.png"),
    ("{i}_sat.jpg", "{i}_mask.png"),
    ("img_{i}.png", "gt_{i}.png"),
    ("data/im{i:02d}.tif", "data/seg{i:02d}.tif"),
    ("images/image_{i}.png", "labels/image_{i}.png"),
    ("photos/{i}.jpg", "photos/masks/{i}.png"),
    ("masks/photos/{i}.jpg", "masks/{i}.png"),
    ("{split}/{i}.png", "{split}annot/{i}.png"),
    ("{split}/{i}.png", "{split}_labels/{i}_L.png"),
    ("{split}/{frame}.jpg", "{split}_gt/{frame}.png"),
    ("{split}/x{i}_jpg.rf.{hash}.jpg", "{split}/x{i}_jpg.rf.{hash}_mask.png"),
    ("images/{split}/{frame}.jpg", "annotations/{split}/{frame}.png", "annotations_instance/{split}/{frame}.png"),
    ("x/{i}.png", "y/{i}.png"),
    ("Fotos/{word} ({i}).JPG", "Etiquetas/{word} ({i}).PNG"),
    ("снимки/кадр {i}.jpg", "разметка/кадр {i}.png"),
    ("input/{i}.png", "output/{i}.png"),
    ("images/{i}.png", "instances/{i}.png"),
    ("cases/p{i}/scan.png", "cases/p{i}/mask.png", "cases/p{i}/overlay.jpg"),
    ("cases/{word}/a.png", "cases/{word}/b.png"),
    ("{hash}/images/{hash}.png", "{hash}/masks/{hash}.png"),
    ("TCGA_{city}_{i}/TCGA_{city}_{i}_3.tif", "TCGA_{city}_{i}/TCGA_{city}_{i}_3_mask.tif"),
    ("JPEGImages/480p/{clip}/{frame:05d}.jpg", "Annotations/480p/{clip}/{frame:05d}.png"),
    ("{clip}/rgb/{frame}.png", "{clip}/semseg/{frame}.png", "{clip}/depth/{frame}.png"),
    (
        "leftImg8bit/{split}/{city}/{city}_{i:06d}_000019_leftImg8bit.png",
        "gtFine/{split}/{city}/{city}_{i:06d}_000019_gtFine_labelTrainIds.png",
        "gtFine/{split}/{city}/{city}_{i:06d}_000019_gtFine_labelIds.png",
        "gtFine/{split}/{city}/{city}_{i:06d}_000019_gtFine_color.png",
        "gtFine/{split}/{city}/{city}_{i:06d}_000019_gtFine_instanceIds.png",
    ),
    (
        "rgb_anon/fog/{split}/GOPR0475/GOPR0475_frame_{i:06d}_rgb_anon.png",
        "gt/fog/{split}/GOPR0475/GOPR0475_frame_{i:06d}_gt_labelTrainIds.png",
        "gt/fog/{split}/GOPR0475/GOPR0475_frame_{i:06d}_gt_labelColor.png",
    ),
    (
        "images/10k/{split}/{hash}.jpg",
        "labels/sem_seg/masks/{split}/{hash}.png",
        "labels/sem_seg/colormaps/{split}/{hash}.png",
    ),
    (
        "training/image_2/{i:06d}_10.png",
        "training/semantic/{i:06d}_10.png",
        "training/semantic_rgb/{i:06d}_10.png",
        "training/instance/{i:06d}_10.png",
    ),
    ("training/image_2/um_{i:06d}.png", "training/gt_image_2/um_road_{i:06d}.png"),
    ("{split}/images/{token}.jpg", "{split}/v2.0/labels/{token}.png", "{split}/v2.0/panoptic/{token}.png"),
    ("RGB/{i:07d}.png", "GT/LABELS/{i:07d}.png", "GT/COLOR/{i:07d}.png", "Depth/Depth/{i:07d}.png"),
    ("JPEGImages/2007_{i:06d}.jpg", "SegmentationClass/2007_{i:06d}.png", "SegmentationObject/2007_{i:06d}.png"),
    ("JPEGImages/{i}.jpg", "SegmentationClass/{i}.png", "SegmentationClassNpy/{i}.npy", "SegmentationVis/{i}.jpg"),
    ("img/2008_{i}.jpg", "cls/2008_{i}.mat", "inst/2008_{i}.mat"),
    ("images/{split}/{i}.jpg", "groundTruth/{split}/{i}.mat"),
    ("images/{split}2017/{i:012d}.jpg", "annotations/{split}2017/{i:012d}_labelTrainIds.png"),
    ("images/Maine_Coon_{i}.jpg", "annotations/trimaps/Maine_Coon_{i}.png"),
    ("DUTS-TR/DUTS-TR-Image/n{i}_7.jpg", "DUTS-TR/DUTS-TR-Mask/n{i}_7.png"),
    ("Imgs/COD10K-CAM-1-Aquatic-{i}.jpg", "GT/COD10K-CAM-1-Aquatic-{i}.png", "Edge/COD10K-CAM-1-Aquatic-{i}.png"),
    ("edges/imgs/train/rgbr/aug/p{frame}/RGB_{i}.jpg", "edges/edge_maps/train/rgbr/aug/p{frame}/RGB_{i}.png"),
    ("train/aug_data/0.0_{frame}_0/{clip}.jpg", "train/aug_gt/0.0_{frame}_0/{clip}.png"),
    ("images/{i}_training.tif", "1st_manual/{i}_manual1.gif", "2nd_manual/{i}_manual2.gif", "mask/{i}_mask.gif"),
    ("Image_{i:02d}L.jpg", "Image_{i:02d}L_1stHO.png", "Image_{i:02d}L_2ndHO.png"),
    ("stare-images/im{i:04d}.ppm", "labels-ah/im{i:04d}.ah.ppm"),
    ("img/{i}.jpg", "masks_machine/{i}.png", "masks_human/{i}.png"),
    ("images/{hash}.jpg", "labels/sem_seg/masks/{hash}.png", "labels/pan_seg/bitmasks/{hash}.png"),
    ("leftImg8bit/{i}_leftImg8bit.png", "gt/{i}_gtCoarse_labelIds.png", "gt/{i}_gtCoarse_color.png"),
    ("leftImg8bit/{i}_leftImg8bit.png", "gt/{i}_labellevel3Ids.png", "gt/{i}_instancelevel3Ids.png"),
    ("images/P{i}.png", "Semantic_masks/P{i}_instance_color_RGB.png", "Instance_masks/P{i}_instance_id_RGB.png"),
    ("RGB/{i}.jpg", "Label/{i}.png", "ColoredLabel/{i}.png", "HHA/{i}.jpg"),
    ("images/{i:02d}_dr.JPG", "manual1/{i:02d}_dr.tif", "mask/{i:02d}_dr_mask.tif"),
    ("ISIC2018_Task1-2_Training_Input/ISIC_{i}.jpg", "ISIC2018_Task1_Training_GroundTruth/ISIC_{i}_segmentation.png"),
    ("CXR_png/CHNCXR_{i:04d}_0.png", "masks/CHNCXR_{i:04d}_0_mask.png"),
    ("benign/benign ({i}).png", "benign/benign ({i})_mask.png"),
    ("Original/{i}.tif", "Ground Truth/{i}.tif"),
    ("PNGImages/FudanPed{i:05d}.png", "PedMasks/FudanPed{i:05d}_mask.png"),
    ("train/{hash}_{frame:02d}.jpg", "train_masks/{hash}_{frame:02d}_mask.gif"),
    ("2_Ortho_RGB/top_potsdam_2_{i}_RGB.tif", "5_Labels_all/top_potsdam_2_{i}_label.tif"),
    ("Train/{city}/images_png/{i}.png", "Train/{city}/masks_png/{i}.png"),
    ("train/seq{frame}/Images/{i}00.png", "train/seq{frame}/Labels/{i}00.png"),
    ("train-org-img/{i}.jpg", "train-label-img/{i}_lab.png"),
    ("{clip}/test/crack/{frame:03d}.png", "{clip}/ground_truth/crack/{frame:03d}_mask.png"),
    ("01/t{i:03d}.tif", "01_GT/SEG/man_seg{i:03d}.tif"),
    ("images/tile_{i}.png", "masks/tile_{i}_1.png"),
    ("imagesTr/liver_{i}.nii.gz", "labelsTr/liver_{i}.nii.gz"),
    ("imagesTr/liver_{i:03d}_0000.nii.gz", "labelsTr/liver_{i:03d}.nii.gz"),
    ("volume-{i}.nii", "segmentation-{i}.nii"),
    ("case_{i:05d}/imaging.nii.gz", "case_{i:05d}/segmentation.nii.gz"),
    ("patient{i:03d}/patient{i:03d}_frame01.nii.gz", "patient{i:03d}/patient{i:03d}_frame01_gt.nii.gz"),
    ("img/img{i:04d}.nii.gz", "label/label{i:04d}.nii.gz"),
]


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout[1])
def test_pairs_are_found_and_rivals_lose(layout):
    images, labels, *rivals = map(spell, layout)
    dataset = find(images, labels, [path for paths in rivals for path in paths])
    assert pairs_of(dataset) == set(zip(images, labels, strict=True))
    assert len(dataset.samples) == len({sample.id for sample in dataset.samples}) == N
    assert not missing_of(dataset) and sum(item.files for item in dataset.passed_over) == N * len(rivals)
    guessed = [pattern for pattern in layout[2:] if not BY_PRODUCT.search(pattern)]
    assert sum(item.files for item in dataset.unchecked) == N * len(guessed)


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout[1])
def test_orphans_are_flagged_and_never_paired_with_each_other(layout):
    images, labels, *rivals = map(spell, layout)
    dataset = find(images[:3] + images[4:], labels[:9] + labels[10:], [path for paths in rivals for path in paths])
    assert missing_of(dataset) == {("image", labels[3]), ("label", images[9])}
    assert pairs_of(dataset) == set(zip(images, labels, strict=True)) - {(images[3], labels[3]), (images[9], labels[9])}


@pytest.mark.parametrize(
    ("channels", "label"),
    [
        (["imagesTr/c_{i:03d}_0000.nii.gz", "imagesTr/c_{i:03d}_0001.nii.gz"], "labelsTr/c_{i:03d}.nii.gz"),
        ([f"B20_{{i}}/B20_{{i}}_{name}.nii" for name in ("flair", "t1", "t1ce", "t2")], "B20_{i}/B20_{i}_seg.nii"),
        (["train/A/{i}.png", "train/B/{i}.png"], "train/label/{i}.png"),
    ],
)
def test_channels_form_one_sample(channels, label):
    images = [path for pattern in channels for path in spell(pattern)]
    dataset = find(images, spell(label))
    assert [len(sample.image_files) for sample in dataset.samples] == [len(channels)] * N
    dataset = find(images, spell(label)[1:])
    assert [len(sample.image_files) for sample in dataset.samples] == [len(channels)] * N and len(
        missing_of(dataset)
    ) == 1
    for gone in (images[2], images[-1]):
        dataset = find([path for path in images if path != gone], spell(label))
        assert len(dataset.samples) == N and [role for role, _ in missing_of(dataset)] == ["image"]


def test_unlabelled_splits_and_pools_are_normal():
    extra = spell("test/images/t{i}.jpg") + spell("train/unlabeled/{word}.jpg")
    dataset = find(spell("train/images/{i}.jpg") + extra, spell("train/masks/{i}.png"))
    assert len(dataset.samples) == 3 * N and not missing_of(dataset) and not dataset.unchecked


def test_a_folder_that_lost_all_its_labels_is_flagged():
    images = [f"images/train/{city}/{city}_{i}.png" for city in ("ulm", "jena", "bonn") for i in range(4)]
    labels = [path.replace("images", "labels") for path in images[:8]]
    assert missing_of(find(images, labels)) == {("label", path) for path in images[8:]}


def test_a_half_finished_copy_is_no_all_clear():
    images, labels = spell("images/{i}.jpg"), spell("masks/{i}.png")
    assert missing_of(find(images, labels[:4])) == {("label", path) for path in images[4:]}
    assert missing_of(find(images[:4], labels)) == {("image", path) for path in labels[4:]}


def test_a_split_whose_names_do_not_pair_is_no_all_clear():
    images = spell("images/train/{i}.jpg") + spell("images/val/{word}.jpg")
    dataset = find(images, spell("masks/train/{i}.png") + spell("masks/val/task-{i}.png"))
    assert {item.what for item in dataset.unchecked} == {"unpaired"}


def test_chance_role_words_in_names_change_nothing():
    names = ["mask_on_table", "edge of town", "night_out", "label_maker", "photo_booth", "train_12", "cat", "dog"]
    images, labels = [f"images/{name}.jpg" for name in names], [f"masks/{name}.png" for name in names]
    dataset = find(images, labels)
    assert pairs_of(dataset) == set(zip(images, labels, strict=True)) and len(dataset.pairings) == 1
    assert {sample.split for sample in dataset.samples} == {None}
    for index in range(len(names)):
        assert missing_of(find(images, labels[:index] + labels[index + 1 :])) == {("label", images[index])}


def test_names_that_read_alike_pair_by_spelling():
    stems = ["1", "01", "a-1", "a_1", "A_1"]
    images, labels = [f"images/{stem}.jpg" for stem in stems], [f"masks/{stem}.png" for stem in stems]
    assert pairs_of(find(images, labels)) == set(zip(images, labels, strict=True))


def test_two_datasets_with_the_same_ids_stay_apart():
    images, labels = (
        spell("a/images/{i}.jpg") + spell("b/imgs/{i}.jpg"),
        spell("a/masks/{i}.png") + spell("b/gt/{i}.png"),
    )
    assert pairs_of(find(images, labels)) == set(zip(images, labels, strict=True))


def test_edge_maps_win_for_the_edge_task():
    images, masks, edges = spell("images/{i}.jpg"), spell("masks/{i}.png"), spell("edges/{i}.png")
    assert pairs_of(find(images, masks, edges, task="edge")) == set(zip(images, edges, strict=True))


def test_several_label_sets_and_a_gap_in_one():
    images, masks, edges = spell("images/{i}.jpg"), spell("masks/{i}.png"), spell("edges/{i}.png")
    dataset = find(images, masks + edges[1:], labels=("masks", "edges"))
    assert pairs_of(dataset) >= set(zip(images[1:], masks[1:], edges[1:], strict=True))
    assert missing_of(dataset) == {("label", images[0])}


def test_a_rival_is_noted_with_the_flags_that_check_it():
    images, left, right = spell("img/{i}.png"), spell("masks/{i}.png"), spell("masks_v2/{i}.png")
    (note,) = find(images, left + right).unchecked
    assert note.flags == ("--labels", "masks_v2/*.png")
    dataset = find(images, left + right, labels=note.flags[1:])
    assert pairs_of(dataset) == set(zip(images, right, strict=True)) and not dataset.unchecked
    assert pairs_of(find(images, left + right, labels=("masks*",))) == set(zip(images, left, right, strict=True))


@pytest.mark.parametrize("looks_like", ["jpg", "png"])
def test_a_third_input_is_noted_with_the_flags_that_check_it(looks_like):
    images, depth, labels = spell("rgb/{i}.png"), spell("depth/{i}." + looks_like), spell("masks/{i}.png")
    (note,) = find(images, labels, depth).unchecked
    dataset = find(images, labels, depth, images=note.flags[1::2])
    assert [len(sample.image_files) for sample in dataset.samples] == [2] * N and not dataset.unchecked


def test_a_given_rule_beats_the_guess():
    images, masks, odd = spell("images/{i}.jpg"), spell("masks/{i}.png"), spell("old/x{i}_v2.png")
    dataset = find(images, masks + odd, pair=("images/{}.* -> old/x{}_v2.*",))
    assert pairs_of(dataset) == set(zip(images, odd, strict=True))
    with pytest.raises(NothingToCheck, match="pairs no files"):
        find(images, masks, pair=("photos/{}.* -> masks/{}.*",))


def test_vocs_plain_and_augmented_labels_are_both_checked():
    plain, more = spell("SegmentationClass/{i}.png")[:4], spell("SegmentationClassAug/{i}.png")[2:]
    dataset = find(spell("JPEGImages/{i}.jpg"), plain + more)
    assert {path for sample in dataset.samples for path in sample.label_files} == {*plain, *more}
    assert len(dataset.samples) == N and not missing_of(dataset)


@pytest.mark.parametrize("name", ["1_backup", "1x", "1_mask", "1 copy"])
@pytest.mark.parametrize("count", [6, N])
def test_one_label_named_unlike_the_rest_is_an_orphan(name, count):
    images, labels = spell("images/{i}.jpg")[:count], spell("masks/{i}.png")[1:count]
    assert ("label", "images/1.jpg") in missing_of(find(images, [f"masks/{name}.png", *labels]))


def test_labels_alone_keep_the_best_set():
    labels = spell("train/ulm_{i}_gtFine_labelIds.png")
    dataset = find([], labels, spell("train/ulm_{i}_gtFine_color.png") + spell("train/ulm_{i}_gtFine_instanceIds.png"))
    assert {sample.label_files[0] for sample in dataset.samples} == set(labels)


def test_a_logo_is_said_to_be_unchecked():
    dataset = find(spell("images/{i}.jpg"), spell("masks/{i}.png"), ["docs/logo.png"])
    assert len(dataset.samples) == N and "docs/logo.png" in dataset.unchecked[0].message


def test_excluding_one_file_excludes_its_sample():
    dataset = find(spell("images/{i}.jpg"), spell("masks/{i}.png"), exclude=("masks/3.png",))
    assert len(dataset.samples) == N - 1 and not missing_of(dataset)


@pytest.mark.parametrize(
    ("labels", "words"), [([], "no label found"), (spell("masks/task-{i}.png"), "none of their names pair")]
)
def test_nothing_to_pair_is_an_error(labels, words):
    with pytest.raises(NothingToCheck, match=words):
        find(spell("images/{word}.jpg"), labels)


# All the images, all the labels, the number of pairs, and then files that are neither.
TREES = {
    "a mask for each instance": (
        ["{hash}/images/{hash}.png"],
        ["{hash}/masks/{token}.png", "{hash}/masks/{token}ab12.png", "{hash}/masks/77{token}.png"],
        N,
    ),
    "a few second masks": (["b ({i}).png"], ["b ({i})_mask.png", "b (4)_mask_1.png", "b (9)_mask_1.png"], N),
    "a folder for each lesion": (
        ["Original Images/r_{i}.jpg"],
        ["2. Groundtruths/1. Spots/r_{i}_MA.tif", "2. Groundtruths/2. Hard Exudates/r_{i}_EX.tif"],
        N,
    ),
    "a folder for each lung": (["CXR/m{i}.png"], ["Manual/leftMask/m{i}.png", "Manual/rightMask/m{i}.png"], N),
    "a mask for each part, in shards": (["img/{i}.jpg"], ["anno/0/{i:05d}_hair.png", "anno/0/{i:05d}_l_eye.png"], N),
    "a volume for each organ": (
        ["s{i}/ct.nii.gz"],
        [f"s{{i}}/segmentations/{organ}.nii.gz" for organ in ("liver", "rib_left_1", "rib_left_2", "brain")],
        N,
    ),
    "a word in the middle": (
        ["image_2/um_{i}.png", "image_2/uu_{i}.png"],
        ["gt_image_2/um_road_{i}.png", "gt_image_2/um_lane_{i}.png", "gt_image_2/uu_road_{i}.png"],
        2 * N,
    ),
    "images by class": (["images/{word}/{hash}.jpg"], ["masks/{hash}.png"], N),
    "a size in each name": (["images/{hash}_{i}00x768.jpg"], ["masks/{hash}.png"], N),
    "only the images are split": (["{split}/{i}.jpg"], ["masks/{i}.png"], N),
    "only the labels are split": (["images/{i}.jpg"], ["{split}_masks/{i}.png"], N),
    "stacks": (["train-volume.tif", "test-volume.tif"], ["train-labels.tif"], 1),
    "one pair": (["photo.jpg"], ["annotation.png"], 1),
    "predictions among test images": (
        ["train/image/{i}.png", "test/{i}.png", "train/aug/image_{i}_77{frame}.png"],
        ["train/label/{i}.png", "train/aug/mask_{i}_77{frame}.png"],
        2 * N,
        "test/{i}_predict.png",
    ),
    "good parts have no mask": (
        [f"nut/{folder}/{{i}}.png" for folder in ("test/crack", "test/hole", "test/good", "train/good")],
        ["nut/ground_truth/crack/{i}_mask.png", "nut/ground_truth/hole/{i}_mask.png"],
        2 * N,
    ),
    "a region for each clip": (
        ["{clip}/input/in{i}.jpg"],
        ["{clip}/gt/gt{i}.png"],
        N,
        "{clip}/ROI.jpg",
        "{clip}/ROI.bmp",
    ),
    "markers outnumber the masks": (
        ["01/t{i:03d}.tif"],
        ["01_GT/SEG/man_seg003.tif", "01_GT/SEG/man_seg009.tif"],
        2,
        "01_GT/TRA/man_track{i:03d}.tif",
    ),
    "photos with the mask painted on": (["images/{i}.png"], ["masks/{i}.png"], N, "masked_images/{i}.jpg"),
    "parts beside the mask": (["{i}.jpg"], ["{i}_seg.png"], N, "{i}_parts_1.png", "{i}_parts_2.png"),
    "a format that is not read": (["{i}-clear-rgb.jpg"], ["{i}-mask.png"], N, "{i}-matt-rgb.jpg", "{i}-normals.exr"),
    "one split has many more files": (
        [f"training/images/{{i}}_{k}_training.tif" for k in range(8)] + ["test/images/{i}_test.tif"],
        [f"training/manual/{{i}}_{k}_manual1.gif" for k in range(8)] + ["test/manual/{i}_manual1.gif"],
        9 * N,
        *[f"training/mask/{{i}}_{k}_training_mask.gif" for k in range(8)],
        "test/mask/{i}_test_mask.gif",
    ),
    "outlines": (["rgb/{i}.jpg"], ["masks/{i}-mask.png"], N, "outlines/{i}-outlineSegmentation.png"),
    "a second folder with a number": (
        ["images/{i}.png", "images2/{i}.png"],
        ["masks/{i}.png", "masks2/{i}.png"],
        2 * N,
    ),
    "arrays beside pictures": (["img/{i}.jpg"], ["gt_b/{i}.png"], N, "gt_a/{i}.npy"),
    "a name with fewer words": (["img/{i}.jpg"], ["gt/{i}.png"], N, "fine_gt/{i}.png", "a_gt/{i}.png"),
    "a rival of another size": (["img/{i}.jpg"], ["masks/{i}.png"], N, "gt_half/{i}.png"),
    "a band of another size": (["s/B1/{i}.jpg"], ["s/masks/{i}.png"], N, "s/B2/half/{i}.jpg"),
    "a band that few samples have": (["s/B1/{i}.jpg"], ["s/gt/{i}.png"], N, "s/B2/1.jpg", "s/B2/2.jpg", "s/B2/3.jpg"),
    "edges of the truth": (["img/{i}.jpg"], ["masks/{i}.png"], N, "gt_edges/{i}.png"),
    "a scan among the organs": (["{i}/image.jpg"], ["{i}/mask.png"], N, "{i}/xa.jpg", "{i}/xb.png", "{i}/xc.png"),
    "unlabelled images that count from 1 too": (["img/{i}.jpg", "good/{frame}.jpg"], ["masks/{i}.png"], N),
    "masks beside their image": (["{i}.png"], ["{i}_lung.png", "{i}_lung_2.png", "{i}_liver.png"], N),
    "a number marks the mask": (["{i}.png"], ["{i}_1.png"], N),
    "most photos have no mask": (["{i}.jpg", "70{i}.jpg", "80{i}.jpg", "90{i}.jpg"], ["{i}.png"], N),
    "two strays": (["img/{i}.jpg"], ["gt/{i}.png"], N, "doc/fig1.jpg", "doc/fig1.png"),
    "dark scans": (["soft/{i}.png"], ["Masken/{i}.png"], N),
    "visible light": (["vis/{i}.jpg"], ["label/{i}.png"], N),
    "test images that count from 1 too": (["train/{i}.png", "test/{i}.png"], ["masks/{i}.png"], N),
    "a map of normals": (["rgb/{i}.png"], ["labels/{i}.png"], N, "normal/{i}.jpg"),
    "a copy split by class": (["images/{i}.jpg"], ["masks/{i}.png"], N, "masks/FV/{i}.png", "masks/HD/{i}.png"),
    "a run's labels": (["images/{i}.jpg"], ["masks/{i}.png"], N, "runs/exp1/labels/{i}.png"),
    "photos in a folder called output": (["images/output/{i}.jpg"], ["masks/{i}.png"], N),
    "two habits in one folder": (["x/a_{i}.png", "x/b_{i}.png"], ["masks/a_{i}.png", "masks/b_{i}_mask.png"], 2 * N),
    "thirteen bands": ([f"s/{{i}}/B{band:02d}.tif" for band in range(1, 14)], ["s/{i}/label.tif"], N),
    "a folder for each band": ([f"train_{b}/{b}_{{i}}.tif" for b in ("red", "nir")], ["train_gt/gt_{i}.tif"], N),
    "two tokens differ": (["images/S2_{i}_B04.tif"], ["labels/LC_{i}.tif"], N),
    "a film beside its frames": (["p{i}/p{i}_frame01.nii", "p{i}/p{i}_4d.nii"], ["p{i}/p{i}_frame01_gt.nii"], N),
    "two scans of one case": (["c{i}/pet.nii", "c{i}/ct.nii"], ["c{i}/seg.nii"], N),
    "colours under a plain name": (["img/{i}.jpg"], ["gt_b/{i}.png"], N, "gt_argb/{i}.png"),
    "photos in a bare output folder": (["output/{i}.jpg"], ["masks/{i}.png"], N),
    "a scan beside the cases": (["a/{word}/{i}.png"], ["a/{word}/{i}_mask.png"], N, "b/atlas/mean.png"),
    "glued words": (["{word}.jpg"], ["{word}Seg.png"], N),
    "two extensions": (["img/{word}.jpg"], ["gt/{word}.jpg.png"], N),
}


@pytest.mark.parametrize("name", TREES)
def test_every_file_gets_its_role(name):
    def spelt(patterns):
        return sorted({path for pattern in patterns for path in spell(pattern)})

    images, labels, count, *others = TREES[name]
    dataset = find(spelt(images), spelt(labels), spelt(others))
    assert sorted(path for sample in dataset.samples for path in sample.image_files) == spelt(images)
    assert sorted(path for sample in dataset.samples for path in sample.label_files) == spelt(labels)
    assert sum(sample.is_pair for sample in dataset.samples) == count
    is_sparse = name in ("markers outnumber the masks", "most photos have no mask")
    assert len(missing_of(dataset)) == (len(spelt(images)) - count if is_sparse else 0)
    assert sum(item.files for item in dataset.passed_over) == len(spelt(others))


def test_masks_do_not_pair_with_the_masks_of_another_dataset():
    labels = spell("gt/one/{i}.png") + spell("gt/other/{i}.png")
    dataset = find([], labels, spell("pred/one/{i}.png"))
    assert sorted(sample.files for sample in dataset.samples) == [(path,) for path in sorted(labels)]


def test_patient_codes_are_no_splits():
    images = [f"DU_{code}_1997/DU_{code}_{index}.tif" for code in ("A5TR", "A5TS", "A5TE") for index in range(4)]
    dataset = find(images, [path.replace(".tif", "_mask.tif") for path in images])
    assert [(sample.is_pair, sample.split) for sample in dataset.samples] == [(True, None)] * 12


def test_a_large_tree_is_paired_as_a_small_one_is():
    cities = [f"{city}/{city}_{index:06d}_19" for city in ("ulm", "jena", "bonn") for index in range(300)]
    images = [f"leftImg8bit/{name}_leftImg8bit.png" for name in cities]
    best, *others = (
        [f"gtFine/{name}_{kind}.png" for name in cities] for kind in ("labelTrainIds", "labelIds", "color")
    )
    dataset = find([*images, "extra/img/a1.jpg"], [*best[1:], "extra/gt/a1.png"], others[0] + others[1])
    assert len(pairs_of(dataset)) == 900 and missing_of(dataset) == {("label", images[0])} and not dataset.unchecked


def test_visible_light_beside_infrared_is_no_preview():
    dataset = find(spell("ir/{i}.jpg"), spell("label/{i}.png"), spell("vis/{i}.jpg"))
    assert [item.files for item in dataset.unchecked] == [N]


def test_a_second_dataset_with_other_labels_is_in_doubt_and_no_error():
    images = spell("a/images/{i}.jpg") + spell("b/images/{i}.jpg")
    dataset = find(images, spell("a/masks/{i}.png"), spell("b/instances/{i}.png"))
    assert not missing_of(dataset) and dataset.unchecked


def test_given_roles_beat_the_names():
    masks, photos = spell("masks/{i}.png"), spell("photos/{i}.png")
    dataset = find(masks, photos, images=("masks",), labels=("photos",))
    assert pairs_of(dataset) == set(zip(masks, photos, strict=True))


def test_soft_predictions_are_no_images():
    labels = spell("gt/{i}.png")
    assert not pairs_of(find([], labels, spell("softnet/{i}.png")))


def test_namesakes_of_another_size_are_no_pairs():
    with pytest.raises(NothingToCheck, match="--pair"):
        find(spell("x/{i}.jpg"), spell("half/{i}.png"))


def test_orphans_of_two_clips_are_no_pairs():
    images = [f"img/{clip}/{frame}.jpg" for clip in ("ant", "bee", "cow", "doe") for frame in range(5)]
    labels = [f"gt/{clip}/{frame}.png" for clip in ("ant", "bee", "cow", "eel") for frame in range(5)]
    assert pairs_of(find(images, labels)) == set(zip(images[:15], labels[:15], strict=True))


def test_no_pair_crosses_two_splits():
    with pytest.raises(NothingToCheck):
        find(spell("train/images/{i}.jpg"), spell("val/masks/{i}.png"))


def test_a_presets_folder_beats_a_better_name():
    images, labels = spell("images/{i}.jpg"), spell("trimaps/{i}.png")
    dataset = find(images, labels, spell("gt/{i}.png"), preset=("oxford-pet",))
    assert pairs_of(dataset) == set(zip(images, labels, strict=True))


def test_namesakes_of_another_size_are_offered_as_no_input():
    (note,) = find(spell("images/{i}.jpg"), spell("masks/{i}.png"), spell("half/bg_{i}.jpg")).unchecked
    assert note.files == N and not note.flags


def test_the_layout_names_the_folders_that_were_joined():
    dataset = find(spell("view1/{i}.png") + spell("view2/{i}.png"), spell("masks/{i}.png"))
    assert [pairing.images for pairing in dataset.pairings] == ["{view1,view2}/*.png"]


def following(note, *files):
    """The dataset under the flags that a note offers."""
    settings = {}
    for flag, value in zip(note.flags[::2], note.flags[1::2], strict=True):
        settings[flag[2:]] = (*settings.get(flag[2:], ()), value)
    return find(*files, **settings)


@pytest.mark.parametrize("layout", [layout for layout in LAYOUTS if layout[2:]], ids=lambda layout: layout[1])
def test_the_flags_of_each_note_check_its_files(layout):
    files = spell(layout[0]), spell(layout[1]), [path for pattern in layout[2:] for path in spell(pattern)]
    for note in (note for note in find(*files).unchecked if note.flags):
        dataset = following(note, *files)
        checked = {path for sample in dataset.samples if sample.is_pair for path in sample.files}
        assert len(checked.intersection(files[2])) == note.files and not missing_of(dataset)


def test_a_further_input_leaves_the_pairs_of_every_rule_as_they_are():
    images = [path for end in ("", "_reg_a", "_reg_b") for path in spell("c{i}/c{i}" + end + ".png")]
    labels = [path for end in ("", "_reg_a", "_reg_b") for path in spell("c{i}/c{i}_seg" + end + ".png")]
    files = images + spell("c{i}/c{i}_bias.png")[2:], labels
    dataset = find(*files)
    assert [(pairing.images, pairing.labels) for pairing in dataset.pairings] == [("*/*.png", "*/*_seg*.png")]
    again = following(*dataset.unchecked, *files)
    assert pairs_of(again) == pairs_of(dataset) == set(zip(images, labels, strict=True))
    assert not again.unchecked and not missing_of(again)


@pytest.mark.parametrize("copy", [("a{i}.png", "a{i}_labeled.png"), ("raw/a{i}.jpg", "raw/a{i}_mask.png")])
def test_a_second_copy_of_the_pairs_is_offered_whole(copy):
    images, labels = map(spell, copy)
    files = spell("{split}_frames/{split}/a{i}.png") + images, spell("{split}_masks/{split}/a{i}_labeled.png"), labels
    notes = find(*files).unchecked
    assert [pairs_of(following(note, *files)) for note in notes] == [set(zip(images, labels, strict=True))] * 2


def test_the_flags_for_a_further_input_take_in_no_other_files():
    files = spell("rgb/{i}.png"), spell("masks/{i}.png"), spell("depth/{i}.png") + spell("depth/{i}_vis.png")
    dataset = following(*find(*files).unchecked, *files)
    assert [len(sample.image_files) for sample in dataset.samples] == [2] * N


@pytest.mark.parametrize("side", ["trimap", "edge"])
def test_side_maps_do_not_become_the_labels_where_the_masks_end(side):
    images, labels = spell("input_train/{i}.png"), spell("gt_train/{i}.png")
    maps = spell(side + "_train/{i}.png") + spell(side + "_test/{word}.png")[:4]
    dataset = find(images + spell("input_test/{word}.png")[:4], labels, maps)
    assert pairs_of(dataset) == set(zip(images, labels, strict=True)) and not missing_of(dataset)
    assert [note.files for note in dataset.unchecked] == [N + 4]


@pytest.mark.parametrize("name", ["a mask for each instance", "a volume for each organ", "a folder for each lung"])
def test_a_family_of_masks_that_lost_its_image_is_flagged(name):
    images, labels = ([path for pattern in patterns for path in spell(pattern)] for patterns in TREES[name][:2])
    dataset = find(images[:3] + images[4:], labels)
    assert missing_of(dataset) == {("image", path) for path in labels[3::N]}


def test_a_case_that_lost_all_its_images_is_no_all_clear():
    images = [f"p{case}/img/{index}.png" for case in range(9) for index in range(4)]
    dataset = find(images[4:], [path.replace("img", "gt") for path in images])
    assert missing_of(dataset) == {("image", f"p0/gt/{index}.png") for index in range(4)}


def test_the_maps_of_several_methods_are_no_copy_of_the_pairs():
    maps = [path for name in ("aa.jpg", "bb.jpg", "cc.png") for path in spell("maps/{i}_" + name)]
    notes = find(spell("images/{i}.jpg"), spell("gt/{i}.png"), maps).unchecked
    assert sorted(note.flags[::2] for note in notes) == [("--images", "--images")] * 2 + [("--labels",)]


def test_overlays_are_no_images():
    real = spell("a/img/{word}.jpg"), spell("a/masks/{word}.png")
    assert pairs_of(find(*real, spell("overlays/{i}.jpg") + spell("gt/{i}.png"))) == set(zip(*real, strict=True))


def test_two_sets_of_photos_are_no_pairs():
    with pytest.raises(NothingToCheck, match="no label found"):
        find(spell("left/{i}.jpg") + spell("right/{i}.jpg"), [])


def test_clips_and_frames_with_the_same_numbers_pair_within_their_clip(data):
    for clip in range(7):
        make.pairs(data / f"v{clip}", count=6)
    samples = make.scan(data).dataset.samples
    assert len(samples) == 42
    assert all(each.labels[0].path[:-4] == each.images[0].path[:-4].replace("images", "masks") for each in samples)
