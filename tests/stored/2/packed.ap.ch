{
  "algorithm": "zlib",
  "chunk_bounds": [
    0,
    300
  ],
  "chunk_offsets": [
    0,
    2170
  ],
  "chunk_order": "F",
  "comp_level": -1,
  "do_spatial_diff": false,
  "do_time_diff": true,
  "dtype": "int16",
  "n_channels": 9,
  "sample_rate": 30000.0,
  "sha1_compressed": "90a563cc992a7fecb2d5c878455f1028d58c9ec7",
  "sha1_uncompressed": "872a02cdf1bec14aa4937395483a415beccc680d",
  "shape": [
    300,
    9
  ],
  "version": "1.0"
}