"""Bringing an unmodified program's dispatches to us.

A host is a `Host` listed in `running`. It makes a launch of each dispatch, and hands it over:

    prepared = program.adopt(kernel, dispatch, mappings, extents, labels={"pipeline": "blur"})
    supervisor.submit(launch_of(prepared), aliases=["blur", "blur.comp"])
"""
