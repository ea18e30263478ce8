target_sources(plait-signal-objects PRIVATE
    observer.c)
