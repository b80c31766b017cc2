id: interpreter-overhead
title: The time goes to the Python interpreter, not to the computation
thresholds: { min_share: 50, removable: 0.7 }
applies: family('python').count > 0
select: family('python')
when: share >= min_share
gain: share * removable
confidence: medium
locate: [main_callers, { at: hot_spots, candidate: true }]
seen: '{{ share | percent }} of the time is spent in the interpreter, in {{ rows }}.'
why: Each element of a Python list is an object of its own, which must be fetched, checked and unboxed, also when an extension module does it.
advice:
  - text: Keep numbers in NumPy arrays or other buffers, and work on whole arrays. In an extension, get the data pointer once, before the loops, with `PyObject_GetBuffer`.
    changes_results: a library routine may add in another order
unless: The run is mostly start-up and imports.
verify: Profile again; the time should be in compiled loops.
tests:
  - fires: the C API in an inner loop
    rows: [{ name: PyList_GetItem, module: libpython3.12.so.1.0, share: 80 }]
  - silent: a script that drives compiled code
    rows: [{ name: _PyEval_EvalFrameDefault, module: python3.11, share: 8 }, { name: solve, share: 92 }]
  - fires: just enough
    rows: [{ name: PyList_GetItem, module: python3.11, share: 51 }]
    gain: 36
  - silent: a little less
    rows: [{ name: PyList_GetItem, module: python3.11, share: 49 }]
