target_sources(plait-signal-objects PRIVATE
    array/bare.c
    array/coding.c
    array/decoders.c
    array/element.c
    array/flat.c
    array/grid.c
    array/timestamps.c
    audio/audio.c
    catalog.c
    checksum.c
    chunks.c
    choose.c
    format.c
    matrix.c
    metadata.c
    numpy/format.c
    numpy/npy.c
    open.c
    output.c
    raw.c
    raw_spec.c
    record.c
    spikeglx/describe.c
    spikeglx/files.c
    spikeglx/geometry.c
    spikeglx/meta.c
    spikeglx/probe.c
    spikeglx/rewrite.c
    spikeglx/stream.c
    synth/model.c
    synth/synth.c
    writer.c)

if(SNDFILE_FOUND)
    target_sources(plait-signal-objects PRIVATE audio/read.c audio/sound.c audio/write.c)
    target_compile_definitions(plait-signal-objects PRIVATE PLAIT_HAVE_SNDFILE)
endif()
