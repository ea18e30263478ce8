target_sources(plait-signal-objects PRIVATE viewer.c)
if(MICROHTTPD_FOUND)
    target_sources(plait-signal-objects PRIVATE marks.c preview.c server.c values.c)
    set_source_files_properties(viewer.c TARGET_DIRECTORY plait-signal-objects
        PROPERTIES COMPILE_DEFINITIONS PLAIT_HAVE_MICROHTTPD)
    plait_add_kernels(page/axes.js page/chain.js page/client.js page/index.html page/main.js
        page/panels.js page/signal.js page/style.css)
endif()
