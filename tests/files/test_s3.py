"""A real S3 server on 127.0.0.1."""

import json
import os

import pytest
from make import FOUR, contents, dotted, encoded, found, free_port, pairs, photo, put, run, run_json, scan, stripes
from odd_labels import painted
from packed_sets import PACKERS, loose, table
from shape_sets import yolo

import labelcheck
from labelcheck.files import remote, stores


@pytest.fixture
def s3(monkeypatch):
    server = pytest.importorskip("moto.server")
    s3fs = pytest.importorskip("s3fs")
    endpoint = f"http://127.0.0.1:{(port := free_port())}"
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    environment = {
        "ENDPOINT_URL": endpoint,
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": os.devnull,
        "SHARED_CREDENTIALS_FILE": os.devnull,
    }
    for name, value in environment.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    moto = server.ThreadedMotoServer("127.0.0.1", port, verbose=False)
    moto.start()
    try:
        system = s3fs.S3FileSystem(endpoint_url=endpoint, skip_instance_cache=True)
        system.mkdir("bucket")
        yield system
    finally:
        moto.stop()
        s3fs.S3FileSystem.clear_instance_cache()
        backend().reset()


def backend():
    """The server's own store, which takes objects far faster than its HTTP side."""
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    return s3_backends[DEFAULT_ACCOUNT_ID]["aws"]


def test_a_bucket_of_over_a_thousand_keys(s3):
    """A listing comes in pages of 1,000. The logs sort between the images and the masks, and fill the first page."""
    for index in range(1000):
        backend().put_object("bucket", f"set/logs/{index}.log", b"")
    names = [*map(str, range(10)), "a[1]", "a1"]
    objects = {f"bucket/set/images/{name}.jpg": encoded(photo(i), "JPEG") for i, name in enumerate(names)}
    objects |= {f"bucket/set/masks/{name}.png": encoded(stripes(1), "PNG") for name in names}
    objects["bucket/set/masks/a[1].png"] = encoded(dotted(stripes(1), 9), "PNG")
    objects["bucket/set/val.txt"] = b"1\n2\n"
    objects["bucket/settings/masks/1.png"] = b""
    s3.pipe(objects, batch_size=8)
    first = run("scan", "s3://bucket/set", *FOUR, "--verbose")
    assert "12 pairs" in first.stdout and "(val 2)" in first.stdout and "1 of 12" in first.stdout
    assert "s3://bucket/set/masks/a[1].png  id 9" in first.stdout

    s3.pipe_file("bucket/set/masks/9.png", b"")
    again = run("scan", "s3://bucket/set/", *FOUR, "--verbose")
    assert "2 of 12" in again.stdout and "read 1 file, and took 23 from the cache" in again.stderr
    assert run("scan", "s3://bucket/absent").returncode == run("scan", "s3://absent/set").returncode == 2


def test_each_object_costs_one_request(s3, data, monkeypatch):
    files, requests = contents(pairs(data)), []
    s3.pipe({f"bucket/set/{path}": content for path, content in files.items()})

    def record(handler, *_):
        requests.append((handler.command, handler.path.removeprefix("/bucket/set/")))

    monkeypatch.setattr("werkzeug.serving.WSGIRequestHandler.log_request", record)
    assert scan("s3://bucket/set").ok
    assert sorted(each for each in requests if each[1] in files) == sorted(("GET", path) for path in files)


@pytest.mark.parametrize("form", PACKERS)
def test_an_archive_is_read_by_ranges(s3, form, monkeypatch):
    members = loose(lambda index: dotted(stripes(index), 9 * (index == 3)), top="set/")
    members |= {"set/labelcheck.toml": "classes = 4\nignore = [255]\n"}
    s3.pipe_file(f"bucket/in/v1.{form}", PACKERS[form](members))
    whole, download = [], remote.download
    monkeypatch.setattr(stores, "download", lambda url: whole.append(url) or download(url))
    for url in (f"s3://bucket/in/v1.{form}", "s3://bucket/in"):
        assert found(labelcheck.scan(url)) == {("class-out-of-range", f"v1.{form}/set/masks/3.png")}
    assert not whole


def test_parquet_in_a_bucket(s3):
    pytest.importorskip("pyarrow")
    s3.pipe_file("bucket/in/train.parquet", table(range(7), lambda row: dotted(stripes(row), 9 * (row == 3))))
    for url in ("s3://bucket/in/train.parquet", "s3://bucket/in"):
        assert "s3://bucket/in/train.parquet  row 3, label: id 9" in run("scan", url, *FOUR).stdout


def test_denied_objects_are_no_findings(s3):
    s3.pipe({f"bucket/set/masks/{index}.png": encoded(stripes(index), "PNG") for index in range(7)})
    deny = {"Effect": "Deny", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::bucket/*"}
    s3.call_s3("put_bucket_policy", Bucket="bucket", Policy=json.dumps({"Version": "2012-10-17", "Statement": [deny]}))
    done = run("scan", "s3://bucket/set", *FOUR)
    assert (done.returncode, done.stdout, os.listdir()) == (2, "", []) and "credentials" in done.stderr


def with_its_own_table(root):
    pairs(root, painted)
    put(root / "masks/3.png", dotted(painted(3), 0))
    put(root / "tables/paints.txt", "0a5ac8\ne67814\n28c83c\n")
    put(root / "labelcheck.toml", 'colors = "tables/paints.txt"\nexclude = ["masks/9.png"]\n')


def with_a_folder_set_aside(root):
    pairs(pairs(root) / "aside", lambda seed: b"", first=20)
    put(root / "aside/labelcheck-moved.json", "{}")


def with_a_dataset_below(root):
    put(pairs(root / "v2") / "labelcheck.toml", "classes = 3\n")


@pytest.mark.parametrize(
    ("build", "path"),
    [
        (with_its_own_table, ""),
        (with_a_folder_set_aside, "/"),
        (with_a_dataset_below, ""),
        (lambda root: yolo(root, "7 0.5 0.5 0.2 0.2"), "/data.yaml"),
    ],
)
def test_the_same_tree_gives_the_same_report_under_any_store(s3, data, build, path):
    build(data)
    s3.pipe({f"bucket/set/{name}": content for name, content in contents(data).items()})

    def report(root):
        document = run_json(root + path, "--no-quarantine")
        return [document[key] for key in ("summary", "findings", "layout", "classes")]

    assert report("s3://bucket//set") == report(data.as_uri()) == report(str(data))


def test_an_archived_object_is_unchecked(s3, data):
    s3.pipe({f"bucket/set/{name}": content for name, content in contents(pairs(data)).items()})
    s3.pipe_file("bucket/set/images/1.jpg", encoded(photo(1), "JPEG"), StorageClass="GLACIER")
    report = run_json("s3://bucket/set", *FOUR)
    assert not report["findings"] and "archived" in report["unchecked"][0]["message"]
