import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from make import FOUR, dotted, pairs, photo, put, run, stripes

from labelcheck.hook import pushed

PROJECT = Path(__file__).parents[2]
CONFIG = "classes = 4\nignore = [255]\n"


@pytest.fixture(autouse=True)
def own_git(monkeypatch):
    for name, value in {"CONFIG_GLOBAL": os.devnull, "CONFIG_NOSYSTEM": "1"}.items():
        monkeypatch.setenv(f"GIT_{name}", value)
    monkeypatch.delenv("PRE_COMMIT_LOCAL_BRANCH", raising=False)
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.org")


def git(repo, *arguments):
    return subprocess.run(["git", *map(str, arguments)], cwd=repo, check=True, capture_output=True, text=True).stdout


def commit_all(repo):
    git(repo, "init")
    git(repo, "add", "-A")
    git(repo, "commit", "--no-verify", "-m", "data")
    return repo


@pytest.fixture
def repo(data):
    """With one old fault, which is no later commit's business."""
    put(pairs(data) / "labelcheck.toml", CONFIG)
    put(data / "masks/9.png", b"")
    return commit_all(data)


def staged(repo, *arguments):
    git(repo, "add", "-A")
    return run("hook", *arguments, cwd=repo)


def test_only_touched_samples_are_judged(repo):
    assert (staged(repo).returncode, staged(repo).stdout) == (0, "")
    put(repo / "masks/1.png", stripes(50))
    put(repo / "docs/logo.png", photo(5))
    assert staged(repo).returncode == 0
    put(repo / "images/2.jpg", photo(2, 20, 20))
    done = staged(repo)
    assert done.returncode == 1 and "masks/2.png" in done.stdout and "masks/9.png" not in done.stdout
    assert git(repo, "status", "--porcelain", "--ignored").count("\n") == 3


def test_a_file_that_is_mended_but_not_added_again_does_not_pass(repo):
    put(repo / "masks/1.png", b""), put(repo / "README.md", "One")
    git(repo, "add", "-A")
    put(repo / "masks/1.png", stripes(51)), put(repo / "README.md", "Two")
    done = run("hook", cwd=repo)
    assert done.returncode == 2 and ": masks/1.png changed after `git add`" in done.stderr
    git(repo, "add", "masks")
    assert run("hook", cwd=repo).returncode == 0


def test_one_deleted_label_is_not_most_of_them(repo):
    (repo / "masks/1.png").unlink()
    done = staged(repo)
    assert "missing-label" in done.stdout and "--disable" not in done.stdout


def test_deletions_and_renames(repo):
    git(repo, "mv", "masks/1.png", "masks/77.png")
    done = staged(repo)
    assert "missing-label" in done.stdout and "missing-image" in done.stdout
    git(repo, "mv", "images/1.jpg", "images/77.jpg")
    git(repo, "rm", "images/2.jpg", "masks/2.png")
    assert staged(repo).returncode == 0
    git(commit_all(repo), "rm", "-r", "masks")
    assert "missing-label  9 files" in staged(repo).stdout


def test_a_partner_that_is_not_added(repo):
    pairs(repo, count=1, first=20)
    git(repo, "add", "images")
    assert "not added to git" in run("hook", cwd=repo).stdout


def test_images_that_git_ignores_are_not_missed(data):
    put(pairs(data) / ".gitignore", "images/\n")
    commit_all(data)
    put(data / "masks/1.png", stripes(50))
    assert staged(data, *FOUR).returncode == 0
    put(data / "masks/1.png", dotted(stripes(1), 9))
    assert staged(data, *FOUR).returncode == 1


def test_a_linked_folder(data, tmp_path):
    (pairs(data) / "images").rename(tmp_path / "photos")
    (data / "images").symlink_to(tmp_path / "photos")
    commit_all(data)
    put(data / "masks/1.png", stripes(1)[1:])
    assert "size-mismatch" in staged(data, *FOUR).stdout


@pytest.mark.parametrize(("name", "content"), [("labelcheck.toml", CONFIG + "# new"), ("train.txt", "1\n2\n9\n")])
def test_a_changed_config_or_split_file_rechecks(repo, name, content):
    put(repo / name, content)
    assert "masks/9.png" in staged(repo).stdout


def test_a_deleted_sample_that_is_still_listed(repo):
    put(repo / "train.txt", "1\n2\n3\n")
    commit_all(repo)
    git(repo, "rm", "images/2.jpg", "masks/2.png")
    assert "train.txt (line 2)" in staged(repo).stdout
    git(repo, "rm", "images/3.jpg", "masks/3.png")
    assert "2 of its 3 entries name no file here" in staged(repo).stdout


def test_a_whole_dataset_may_go(repo):
    git(repo, "rm", "-r", "images", "masks", "labelcheck.toml")
    assert run("hook", cwd=repo).returncode == 0


def test_each_dataset_has_its_own_config(data):
    for name, classes in (("a", 4), ("a/inner", 2), ("b", 9)):
        put(pairs(data / name, lambda s: stripes(s, (0, 1)), count=2) / "labelcheck.toml", f"classes = {classes}")
    commit_all(data)
    for name in ("a", "a/inner", "b", "elsewhere"):
        put(data / name / "masks/1.png", stripes(1, (0, 3)))
    done = staged(data)
    assert done.stdout.count("class-out-of-range") == 1 and "a/inner/masks/1.png" in done.stdout


def test_without_settings_it_says_so(data):
    done = run("hook", "masks/1.png", cwd=commit_all(pairs(data, count=2)))
    assert done.returncode == 2 and "labelcheck init" in done.stderr


def test_a_config_that_is_not_yet_added_is_not_asked_for_again(data):
    commit_all(pairs(data / "set", count=2).parent)
    put(data / "set/labelcheck.toml", "classes = 4")
    done = run("hook", cwd=data)
    assert done.returncode == 0 and "labelcheck init" not in done.stderr


def test_a_large_repository_gets_the_same_verdicts(data):
    put(data / "labelcheck.toml", CONFIG)
    for index in range(800):
        for name in ("images/ulm_{}_19.jpg", "gt/ulm_{}_19_labelIds.png", "gt/ulm_{}_19_color.png"):
            put(data / name.format(f"{index:04d}"), b"")
    commit_all(data)
    pairs(data, count=1, first=700, images="images/ulm_{:04d}_19.jpg", labels="gt/ulm_{:04d}_19_labelIds.png")
    assert "No errors in 1 sample" in staged(data).stdout
    put(data / "gt/ulm_0005_19_color.png", b"x")
    put(data / "images/ulm_0900_19.jpg", photo(1))
    assert "1 of 2 samples" in staged(data).stdout


def unchecked(done):
    return json.loads(done.stdout)["summary"]["unchecked"]


def test_dataset_wide_rules_are_said_to_be_left_out_but_fail_no_strict_run(repo):
    put(repo / "masks/1.png", dotted(stripes(1), 2))
    done = staged(repo, "--strict", "--format", "json")
    assert (done.returncode, unchecked(done)) == (0, ["dataset-rules"])
    assert "labelcheck scan ." in staged(repo, "-v").stdout


def test_a_sparse_checkout(repo):
    git(repo, "sparse-checkout", "set", "masks")
    put(repo / "masks/1.png", stripes(50))
    done = staged(repo, "--format", "json")
    assert done.returncode == 0 and "sparse-checkout" in unchecked(done)
    assert staged(repo, "--strict").returncode == 1
    put(repo / "masks/1.png", dotted(stripes(1), 9))
    assert "class-out-of-range" in staged(repo).stdout
    git(repo, "rm", "masks/2.png")
    assert "missing-label" in staged(repo).stdout
    git(repo, "sparse-checkout", "set", "--no-cone", "/masks")
    done = staged(repo, *FOUR)
    assert done.returncode == 2 and "labelcheck.toml" in done.stderr


def test_data_that_dvc_keeps(data):
    put(pairs(data / "roads").parent / "labelcheck.toml", CONFIG)
    put(data / ".gitignore", "/roads\n")
    commit_all(data)
    put(data / "model.pt.dvc", "outs:\n- path: model.pt\n")
    assert staged(data).stdout == ""
    put(data / "roads.dvc", "outs:\n- path: roads\n")
    done = staged(data)
    assert done.returncode == 0 and "roads.dvc" in done.stdout and "No errors" not in done.stdout
    done = staged(data, "--strict", "--format", "json")
    assert (done.returncode, unchecked(done)) == (1, ["dvc"])


def test_file_names_that_look_like_flags(repo):
    put(repo / "-notes.txt", "x")
    put(repo / "masks/1.png", dotted(stripes(1), 9))
    assert staged(repo, "--ignore", 255, "-notes.txt", "masks/1.png").returncode == 1
    assert staged(repo, "-notes.txt").returncode == 0
    assert staged(repo, "--no-such-flag").returncode == 2


def test_a_push_is_judged_by_the_pushed_commit(repo, monkeypatch):
    git(repo, "branch", "base")
    git(repo, "switch", "-c", "bad")
    put(repo / "masks/1.png", dotted(stripes(1), 9))
    put(pairs(repo, count=1, first=20) / "images/20.jpg", b"")
    git(commit_all(repo), "switch", "-c", "good", "base")
    put(pairs(repo, count=1, first=30) / "masks/1.png", stripes(50))
    commit_all(repo)

    def push(branch):
        monkeypatch.setenv("PRE_COMMIT_FROM_REF", "base")
        monkeypatch.setenv("PRE_COMMIT_TO_REF", branch)
        return run("hook", "masks/1.png", cwd=repo)

    done = push("bad")
    assert done.returncode == 1 and "  masks/1.png" in done.stdout and "  images/20.jpg" in done.stdout
    git(repo, "switch", "bad")
    assert (push("good").returncode, push("bad").returncode) == (0, 1)
    assert git(repo, "status", "--porcelain") == ""

    monkeypatch.delenv("PRE_COMMIT_FROM_REF")
    monkeypatch.delenv("PRE_COMMIT_TO_REF")
    monkeypatch.setenv("PRE_COMMIT_LOCAL_BRANCH", "refs/heads/good")
    assert "1 of 11 samples" in run("hook", cwd=repo).stdout, "a first push holds the old fault too"


def test_annotations_have_paths_from_the_top(repo):
    done = run("scan", "..", "--format", "github", "--no-quarantine", cwd=repo / "images")
    assert "::error file=masks/9.png," in done.stdout


def test_the_real_pre_commit_stops_a_bad_mask(repo, tmp_path, monkeypatch):
    pytest.importorskip("pre_commit")
    source = tmp_path / "source"
    shutil.copytree(PROJECT / "labelcheck", source / "labelcheck", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, source)
    revision = git(commit_all(source), "rev-parse", "HEAD").strip()
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    put(
        repo / ".pre-commit-config.yaml", f"repos:\n- repo: {source}\n  rev: {revision}\n  hooks:\n  - id: labelcheck\n"
    )
    commit_all(repo)

    def attempt(*command):
        return subprocess.run(command, cwd=repo, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    pre_commit = sys.executable, "-m", "pre_commit"
    assert attempt(*pre_commit, "install").returncode == 0
    put(repo / "masks/1.png", dotted(stripes(1), 9))
    refused = attempt("git", "commit", "-am", "bad")
    assert refused.returncode == 1 and "class-out-of-range" in refused.stdout, refused.stdout
    put(repo / "masks/1.png", stripes(50))
    assert attempt("git", "commit", "-am", "good").returncode == 0
    git(repo, "rm", "masks/2.png")
    assert "missing-label" in attempt("git", "commit", "-m", "half").stdout
    commit_all(repo)
    between = attempt(*pre_commit, "run", "--from-ref", "HEAD~2", "--to-ref", "HEAD").stdout
    assert "missing-label" in between and "masks/9.png" not in between
    assert "masks/9.png" in attempt(*pre_commit, "run", "--all-files").stdout


@pytest.mark.parametrize(
    ("attribute", "status"), [("text", 1), ("eol=crlf", 1), ("text=auto eol=lf", 0), ("binary", 0)]
)
def test_the_bytes_that_git_stores_are_judged(repo, attribute, status):
    put(repo / ".gitattributes", f"1.png {attribute}\n")
    put(repo / "masks/1.png", stripes(77))
    assert staged(repo).returncode == status
    git(repo, "commit", "--no-verify", "-m", "a mask")
    git(repo, "clone", ".", "../clone")
    assert ((repo / "../clone/masks/1.png").read_bytes() != (repo / "masks/1.png").read_bytes()) == status


@pytest.mark.parametrize(("keys", "status"), [("exclude: '5'", 0), ("files: images", 0), ("pass_filenames: false", 1)])
def test_where_pre_commit_names_no_file(repo, monkeypatch, keys, status):
    put(repo / ".pre-commit-config.yaml", f"repos:\n- repo: somewhere\n  hooks:\n  - {{id: labelcheck, {keys}}}\n")
    put(repo / "masks/5.png", dotted(stripes(5), 9))
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert staged(repo).returncode == status


def test_refs_without_a_merge_base(repo, monkeypatch):
    start = git(repo, "rev-parse", "HEAD").strip()
    git(repo, "checkout", "--orphan", "cut-off")
    put(repo / "masks/5.png", dotted(stripes(5), 9))
    commit_all(repo)
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", start)
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    done = run("hook", cwd=repo)
    assert done.returncode == 1 and "masks/5.png" in done.stdout and "masks/9.png" not in done.stdout


def test_the_folder_of_a_killed_hook_is_removed_by_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    left = put(tmp_path / "labelcheck-push-old/tree/a.png", b"").parents[1]
    put(left / "in-use.lock", b"")
    with pushed._scratch_folder() as running:
        os.mkdir(f"{running}/tree")
        with pushed._scratch_folder():
            assert not left.exists() and os.path.isdir(f"{running}/tree")
