// What a kernel can ask of a source. A real shader has generated code in place of this file, with
// one read-only binding for each input, after the kernel's own.
//
// A source is read in runs. A run is RUN elements that lie side by side in memory, so that it takes
// few loads. Where elements are a word or wider, or do not lie side by side, RUN may be 1.

// A run as it comes from memory.
struct Run { stub: u32 }

// Reads the run that starts at `at`, which may be at any byte. Past the end of a binding, WebGPU's
// bounds checks give it words of no meaning.
fn load_run(at: Cursor) -> Run { return Run(); }
// The elements of a run that was read at `at`. It reads no input.
fn unpack(run: Run, at: Cursor) -> array<op_Value, RUN> { return array<op_Value, RUN>(); }
// Reads one element, for the ragged end of a row.
fn load(at: Cursor) -> op_Value { return op_Value(); }
