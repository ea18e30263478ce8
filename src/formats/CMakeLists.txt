target_sources(plait-signal-objects PRIVATE
    array/coding.c
    array/element.c
    array/merge.c
    array/storage.c
    array/timing.c
    audio/audio.c
    blackrock/nev.c
    blackrock/nsx.c
    brainvision/read.c
    brainvision/samples.c
    brainvision/text.c
    brainvision/write.c
    catalog.c
    checksum.c
    chunks.c
    clock.c
    edf/annotations.c
    edf/codes.c
    edf/describe.c
    edf/header.c
    edf/read.c
    edf/write.c
    edf/write_header.c
    events/companion.c
    events/extract.c
    events/line.c
    events/read.c
    events/scan.c
    events/write.c
    format.c
    geometry/kilosort.c
    geometry/load.c
    geometry/table.c
    intan/files.c
    intan/header.c
    intan/read.c
    kinds.c
    matrix.c
    metadata.c
    mtscomp/files.c
    neuralynx.c
    numpy/format.c
    numpy/npy.c
    nwb/format.c
    open.c
    openephys/describe.c
    openephys/events.c
    openephys/files.c
    openephys/gaps.c
    openephys/place.c
    openephys/settings.c
    output.c
    packets.c
    placement.c
    raw.c
    record.c
    runs.c
    spikeglx/describe.c
    spikeglx/files.c
    spikeglx/geometry.c
    spikeglx/meta.c
    spikeglx/parts.c
    spikeglx/probe.c
    spikeglx/rewrite.c
    spikeglx/rewrite_channels.c
    spikeglx/rewrite_gains.c
    spikeglx/run.c
    spikeglx/stream.c
    spikeinterface/auxiliary.c
    spikeinterface/binary.c
    spikeinterface/collect.c
    spikeinterface/describe.c
    spikeinterface/provenance.c
    spikeinterface/write.c
    spikeinterface/zarr.c
    synth/model.c
    synth/session.c
    synth/synth.c
    table.c
    verify.c
    verify_sha1.c
    writer.c
    zarr/array.c
    zarr/codec.c
    zarr/format.c
    zarr/list.c
    zarr/parse.c
    zarr/samples.c
    zarr/write.c)

if(SNDFILE_FOUND)
    target_sources(plait-signal-objects PRIVATE
        audio/patch.c audio/read.c audio/sound.c audio/write.c)
    target_compile_definitions(plait-signal-objects PRIVATE PLAIT_HAVE_SNDFILE)
endif()

if(HDF5_FILE)
    target_sources(plait-signal-objects PRIVATE
        nwb/complete.c nwb/library.c nwb/lists.c nwb/samples.c nwb/series.c)
    target_include_directories(plait-signal-objects SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
    target_compile_definitions(plait-signal-objects PRIVATE
        PLAIT_HAVE_HDF5 PLAIT_HDF5_FILE="${HDF5_FILE}" PLAIT_HDF5_FOLDER="${HDF5_FOLDER}")
endif()

# Their loops are written for the compiler to vectorise and unroll.
set_source_files_properties(array/coding.c array/wavpack.c
    TARGET_DIRECTORY plait-signal-objects PROPERTIES COMPILE_OPTIONS -O3)
if(LIBDEFLATE_FOUND)
    target_sources(plait-signal-objects PRIVATE mtscomp/read.c)
endif()
if(LIBDEFLATE_FOUND AND NETTLE_FOUND)
    target_sources(plait-signal-objects PRIVATE mtscomp/write.c)
endif()
if(WAVPACK_FOUND)
    target_sources(plait-signal-objects PRIVATE array/wavpack.c)
endif()
if(FLAC_FOUND)
    target_sources(plait-signal-objects PRIVATE array/flac.c)
endif()
if(HDF5_FILE AND LIBDEFLATE_FOUND)
    target_sources(plait-signal-objects PRIVATE
        nwb/builder.c nwb/driver.c nwb/write.c nwb/write_objects.c nwb/write_session.c)
    target_compile_definitions(plait-signal-objects PRIVATE PLAIT_WRITES_NWB)
endif()

if(EXPAT_FOUND)
    target_compile_definitions(plait-signal-objects PRIVATE PLAIT_HAVE_EXPAT)
endif()
