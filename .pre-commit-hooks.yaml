- id: labelcheck
  name: labelcheck
  description: Refuse images and labels that would crash training.
  entry: labelcheck hook
  language: python
  # The default types leave out symbolic links, and no type covers .npy. A name without a dot may be a linked folder.
  types: []
  files: '(?i)(\.(png|jpe?g|jpe|jfif|mpo|avif|jp2|dng|hei[cf]|tiff?|bmp|gif|webp|p[bgpn]m|np[yz]|mat|h5|hdf5|nrrd|nhdr|mh[ad]|z?raw|img|bz2|nii|nii\.gz|toml|txt|lst|list|csv|tsv|jsonl?|odgt|xml|names|labels|ya?ml|dvc|zip|tar|tgz|gz|7z|rar|parquet|tfrecords?|dcm|geojson)|(^|/)dvc\.lock|(^|/)[^./]+)$'
  # A commit that only deletes passes no files.
  always_run: true
  # labelcheck starts its own workers.
  require_serial: true
  # pre-commit would hide what a passing run says that it did not check.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
