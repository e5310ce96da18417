/* smelt's C API. docs/embedding.md is the guide, and smelt.hpp wraps this for C++.
 *
 * These rules hold throughout:
 *  - A function that can fail returns null on success, and otherwise a status for you to free.
 * After a failure, a handle that it would have made is null.
 *  - Each handle is freed by its own function, which accepts null. Handles may be freed in any
 * order.
 *  - smelt keeps no pointer to an argument after the call, except an executor.
 *  - Start a struct that has `struct_size` from zeros, and set that to its sizeof. Zero is the
 *    default of every other member, and null will do for options that are all defaults.
 *  - Text is UTF-8 and ends in a zero byte. A callback must not throw or jump out.
 */

#ifndef SMELT_SMELT_H_
#define SMELT_SMELT_H_

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.1.0". */
const char* smelt_version(void);

/* ---- Statuses ---- */

typedef int32_t smelt_code;
enum {
  SMELT_OK = 0,
  SMELT_INVALID_ARGUMENT = 1, /* A wrong graph, tensor or option. */
  SMELT_FILE_ERROR = 2,       /* The system refused to read or write a file. */
  SMELT_DAMAGED_FILE = 3,
  SMELT_UNSUPPORTED = 4, /* By this CPU, this system or this version of smelt. */
  SMELT_OUT_OF_MEMORY = 5,
  SMELT_LIMIT_EXCEEDED = 6,
  SMELT_CANCELLED = 7,
  SMELT_DEADLINE_EXCEEDED = 8,
  SMELT_INTERNAL = 9,     /* A bug in smelt. */
  SMELT_DEVICE_ERROR = 10 /* A GPU's driver reported one. */
};

typedef struct smelt_status smelt_status;

/* Null for SMELT_OK. With no memory left, it gives a status that says that instead. */
smelt_status* smelt_status_create(smelt_code code, const char* message);
smelt_code smelt_status_code(const smelt_status* status);
/* Lasts as long as the status. Empty for success. */
const char* smelt_status_message(const smelt_status* status);
void smelt_status_free(smelt_status* status);

/* ---- Tensors ---- */

#define SMELT_MAX_RANK 32
#define SMELT_MAX_THREADS 1024

typedef int32_t smelt_dtype;
enum {
  SMELT_BOOL = 1, /* One byte, 0 or 1. */
  SMELT_I8 = 2,
  SMELT_I16 = 3,
  SMELT_I32 = 4,
  SMELT_I64 = 5,
  SMELT_U8 = 6,
  SMELT_U16 = 7,
  SMELT_U32 = 8,
  SMELT_U64 = 9,
  SMELT_F16 = 10,
  SMELT_BF16 = 11,
  SMELT_F32 = 12,
  SMELT_F64 = 13,
  SMELT_C64 = 14,
  SMELT_C128 = 15
};

typedef int32_t smelt_layout;
enum { SMELT_ROW_MAJOR = 0, SMELT_COLUMN_MAJOR = 1, SMELT_STRIDED = 2 };

/* docs/gpu.md is the guide to CUDA. AUTO is only for compiling: CUDA if GPU 0 is usable. */
enum { SMELT_DEVICE_CPU = 0, SMELT_DEVICE_CUDA = 1, SMELT_DEVICE_AUTO = -1 };
typedef struct smelt_device {
  int32_t type;
  int32_t index;
} smelt_device;

/* Succeeds if programs can run on the device, and otherwise says why not. */
smelt_status* smelt_device_check(smelt_device device);

/* A GPU's memory, for callers that have no CUDA library of their own. Freeing it first waits for
 * all of that GPU's work. */
typedef struct smelt_gpu_memory smelt_gpu_memory;
smelt_status* smelt_gpu_memory_create(int32_t gpu, size_t size, smelt_gpu_memory** memory);
void* smelt_gpu_memory_data(const smelt_gpu_memory* memory);
/* These order its uses in several streams. Mark it once work on it is in a stream. Any stream that
 * then awaits it goes on only after that work. Both do nothing in a stream that is capturing. */
smelt_status* smelt_gpu_memory_mark(smelt_gpu_memory* memory, void* stream);
smelt_status* smelt_gpu_memory_await(smelt_gpu_memory* memory, void* stream);
void smelt_gpu_memory_free(smelt_gpu_memory* memory);

/* A view of your memory. All tensors in one array have the same `struct_size`. */
typedef struct smelt_tensor {
  size_t struct_size;
  /* The input or output that it is for. Null means the one at its position in the array. */
  const char* name;
  /* Never written for an input. */
  void* data;
  smelt_dtype dtype;
  int32_t rank;
  const int64_t* shape;
  /* In bytes, of any sign. Null means row-major with no gaps. */
  const int64_t* strides;
  /* Where `data` is. A program for CUDA takes either kind of memory. */
  smelt_device device;
} smelt_tensor;

/* A size, a symbol, or a symbol with its size. */
typedef struct smelt_dim {
  int64_t size;
  const char* symbol;
} smelt_dim;

/* An input or an output. */
typedef struct smelt_port {
  size_t struct_size;
  const char* name;
  smelt_dtype dtype;
  int32_t rank;
  /* A size that varies is -1, and has a symbol or an expression such as "2*batch". */
  const smelt_dim* dims;
  /* For an output: the input that it may share its buffer with, or null. */
  const char* alias;
  /* A tensor that lies otherwise may go through a copy. */
  smelt_layout layout;
  int32_t reserved; /* Must be 0. */
} smelt_port;

/* ---- Programs: compiled graphs. They are immutable, and any thread may use them. ---- */

typedef struct smelt_program smelt_program;

/* Loads a .smelt file. It is machine code: trust it as you would a shared library. The file may be
 * replaced or removed afterwards, and bytes in memory are copied. */
smelt_status* smelt_program_load(const char* path, smelt_program** program);
smelt_status* smelt_program_load_memory(const void* bytes, size_t size, smelt_program** program);
/* Writes it, with its graph, as a .smelt file. */
smelt_status* smelt_program_save(const smelt_program* program, const char* path);
void smelt_program_free(smelt_program* program);

/* SMELT_DEVICE_CPU or SMELT_DEVICE_CUDA. */
int32_t smelt_program_device(const smelt_program* program);
size_t smelt_program_input_count(const smelt_program* program);
size_t smelt_program_output_count(const smelt_program* program);
/* Set `port->struct_size` first. What it then points to lasts as long as the program. */
smelt_status* smelt_program_input(const smelt_program* program, size_t position, smelt_port* port);
smelt_status* smelt_program_output(const smelt_program* program, size_t position, smelt_port* port);

/* ---- Contexts: the working state of one run at a time. ---- */

typedef struct smelt_context smelt_context;

typedef struct smelt_context_options {
  size_t struct_size;
  /* The most threads in a run, the caller's included. 0 means the cores that the process may use.
   */
  int64_t threads;
  /* A run that needs a larger workspace fails. 0 means no limit. */
  size_t workspace_limit;
  /* Lends smelt your threads in place of its own. Either return 0 and call `task(argument)` exactly
   * once, on any thread and however late, or return another value and never call it. Any thread of
   * a run may call `schedule`. */
  int (*schedule)(void* executor, void (*task)(void*), void* argument);
  void* executor;
  /* For a program for CUDA: which GPU. */
  int64_t gpu;
} smelt_context_options;

smelt_status* smelt_context_create(const smelt_program* program,
                                   const smelt_context_options* options, smelt_context** context);
void smelt_context_free(smelt_context* context);

/* The shape of one output for these inputs, whose `data` is not used. `shape` has room for the
 * output's rank, and `rank` may be null. */
smelt_status* smelt_context_output_shape(smelt_context* context, const smelt_tensor* inputs,
                                         size_t input_count, size_t position, int32_t* rank,
                                         int64_t* shape);

/* The bytes that a run on these tensors needs besides them. Their `data` may be null. With no
 * outputs, they are taken to lie as declared. */
smelt_status* smelt_context_workspace_size(smelt_context* context, const smelt_tensor* inputs,
                                           size_t input_count, const smelt_tensor* outputs,
                                           size_t output_count, size_t* size);

typedef struct smelt_run_options {
  size_t struct_size;
  /* Memory for the run to work in, of any alignment and contents. Null means the context's own. */
  void* workspace;
  size_t workspace_size;
  /* When to give up, in nanoseconds of CLOCK_MONOTONIC. 0 means never. */
  int64_t deadline_ns;
  /* Asked before each task, by any thread of the run. An answer other than 0 stops the run. */
  int (*is_cancelled)(void* cancel_state);
  void* cancel_state;
  /* For a program for CUDA, whose workspace is the GPU's memory: a CUstream or cudaStream_t. */
  void* stream;
  /* If not 0, such a run may return once its work is in the stream. It still waits if a tensor is
   * in the host's memory, or if the graph checks indices. */
  int64_t asynchronous;
} smelt_run_options;

/* Takes a tensor for every input and output. After a failure the outputs hold no defined values,
 * and the context can run again. */
smelt_status* smelt_context_run(smelt_context* context, const smelt_tensor* inputs,
                                size_t input_count, const smelt_tensor* outputs,
                                size_t output_count, const smelt_run_options* options);

/* ==== The rest is in libsmelt alone, and not in libsmelt_runtime. ==== */

/* ---- Graphs. Any number of threads may use one, while none adds to it. ---- */

typedef struct smelt_graph smelt_graph;

/* Changes one of the limits of docs/limits.md, such as {"nodes", 1000}. Past a limit, loading,
 * adding or compiling fails with SMELT_LIMIT_EXCEEDED. */
typedef struct smelt_limit {
  const char* name;
  int64_t value;
} smelt_limit;

typedef struct smelt_load_options {
  size_t struct_size;
  /* Named inputs to replace by constants. Their elements are copied. */
  const smelt_tensor* constants;
  size_t constant_count;
  /* The graph keeps them. */
  const smelt_limit* limits;
  size_t limit_count;
  /* The names of any values, to give in place of the graph's own outputs. Nodes and inputs that
   * they do not need are left out. */
  const char* const* outputs;
  size_t output_count;
} smelt_load_options;

/* Reads JSON, ONNX, or the graph that a .smelt file carries. From memory, no file is opened. */
smelt_status* smelt_graph_load(const char* path, const smelt_load_options* options,
                               smelt_graph** graph);
smelt_status* smelt_graph_load_memory(const void* bytes, size_t size,
                                      const smelt_load_options* options, smelt_graph** graph);
/* An empty graph. */
smelt_status* smelt_graph_create(smelt_graph** graph);
/* For what is added to it, and for compiling it, from now on. */
smelt_status* smelt_graph_set_limit(smelt_graph* graph, const char* name, int64_t value);
/* Tunes the code for this size of one of the inputs' symbols. Any other size still works. */
smelt_status* smelt_graph_set_typical_size(smelt_graph* graph, const char* symbol, int64_t size);
/* Writes it as JSON, with large constants beside it as .npy files. */
smelt_status* smelt_graph_save(const smelt_graph* graph, const char* path);
void smelt_graph_free(smelt_graph* graph);

/* An input or a node by name or, if that is null, a number in the dtype of the other operands. That
 * is text, such as "0.5", "-3" or "-inf", so that it is exact in every dtype. */
typedef struct smelt_operand {
  const char* name;
  const char* number;
} smelt_operand;

/* Each of these checks what it adds, and adds nothing if it fails. Names, ops and attributes are
 * those of the graph format. `attributes` is a JSON object such as {"axes": [1]}, or null. */
smelt_status* smelt_graph_add_input(smelt_graph* graph, const smelt_port* input);
smelt_status* smelt_graph_add_constant(smelt_graph* graph, const smelt_tensor* named_value);
smelt_status* smelt_graph_add_node(smelt_graph* graph, const char* name, const char* op,
                                   const smelt_operand* operands, size_t operand_count,
                                   const char* attributes);
smelt_status* smelt_graph_add_output(smelt_graph* graph, const char* name, smelt_layout layout,
                                     const char* alias);

/* The dtype and shape of an input or a node. Set `port->struct_size` first. What it then points to
 * lasts until the next such call, so for threads this counts as adding to the graph. */
smelt_status* smelt_graph_describe(smelt_graph* graph, const char* name, smelt_port* port);

/* ---- Compiling ---- */

/* The stride along one axis of an input whose layout is SMELT_STRIDED. */
typedef struct smelt_stride {
  const char* input;
  int64_t axis;
  /* In bytes, of any sign: a number, or an expression such as "4*rows". */
  smelt_dim bytes;
} smelt_stride;

typedef struct smelt_compile_options {
  size_t struct_size;
  /* Such as "x86-64-v3", or several between commas: "x86-64-v3,x86-64-v4,armv8-a". Null means this
   * machine's. Code that this machine cannot run can still be saved. */
  const char* cpu;
  /* The most threads that generate code, as for a context. It never changes the code. */
  int64_t threads;
  /* Symbols to fix. The others may differ from run to run. */
  const smelt_dim* sizes;
  size_t size_count;
  /* A type of device. Code for CUDA can be made and saved without a GPU. */
  int64_t device;
  /* If not 0, the code tests each load and store against its buffer, and a run fails with
   * SMELT_INTERNAL rather than stray from one. It is slower, and gives the same bits. */
  int64_t checked;
  /* Strides to fix, in a program for the CPU. It is then tuned for them, and refuses others. */
  const smelt_stride* strides;
  size_t stride_count;
  /* As in smelt_run_options. Any thread of the compilation may ask. */
  int64_t deadline_ns;
  int (*is_cancelled)(void* cancel_state);
  void* cancel_state;
  /* A folder that keeps compiled programs, so that the next compilation of the same graph only
   * loads one. Null means the variable SMELT_CACHE, and an empty text no cache. */
  const char* cache;
  /* Past so many bytes, the programs that were used longest ago are removed. 0 means 4 GiB. */
  int64_t cache_bytes;
  /* If not 0, each node is computed on its own. That is slower, and serves to compare with. */
  int64_t unfused;
  /* If not 0, no code is made for inputs that do not lie as declared, so they are always copied.
   * Compiling then takes less time. */
  int64_t as_declared;
} smelt_compile_options;

smelt_status* smelt_compile(const smelt_graph* graph, const smelt_compile_options* options,
                            smelt_program** program);

/* The same, but it frees the graph, even if it fails. A model's weights are then never in memory
 * twice. */
smelt_status* smelt_compile_and_free(smelt_graph* graph, const smelt_compile_options* options,
                                     smelt_program** program);

/* ---- Reports: what `smelt compile` and `smelt profile` print. docs/profiling.md is the guide.
 * ---- */

typedef struct smelt_report smelt_report;

/* What a report calls a node, such as the line of source that made it. */
typedef struct smelt_label {
  const char* node;
  const char* label;
} smelt_label;

typedef int32_t smelt_advice;
enum {
  SMELT_ADVICE_PLAIN = 0,
  /* Also compiles and times the graph with other layouts and fixed sizes, for a few seconds. */
  SMELT_ADVICE_MEASURED = 1,
  SMELT_ADVICE_NONE = 2
};

typedef struct smelt_report_options {
  size_t struct_size;
  /* What it calls the graph. */
  const char* title;
  const smelt_label* labels;
  size_t label_count;
  /* About how long to time runs. 0 means half a second, or up to 10 for slow runs. */
  double seconds;
  /* The most rows in a table of times. 0 means 20. SIZE_MAX also gives longer names. */
  size_t rows;
  /* Of the symbols that no input gives. */
  const smelt_dim* sizes;
  size_t size_count;
  /* Code that was compiled from the graph earlier, to report on in place of new code. */
  const smelt_program* program;
  /* If not 0, the text has a terminal's colours. */
  int64_t colour;
  /* Called on the caller's thread as each step starts, such as "compiling". */
  void (*progress)(void* progress_state, const char* step);
  void* progress_state;

  /* The rest is for smelt_profile alone. */
  int64_t advice; /* A smelt_advice. */
  /* A symbol, or "threads", and the values to measure at. Sizes that the compile options fix
   * follow the symbol. */
  const char* swept;
  const int64_t* sweep_values;
  size_t sweep_count;
  /* The path of an earlier report's JSON, to show beside this one. */
  const char* baseline;
  /* Each of these is on if it is not 0. */
  int64_t compare_unfused;
  int64_t interpret; /* Times the reference interpreter, and compiles nothing. */
  int64_t trace;     /* Makes SMELT_REPORT_TRACE. */
  int64_t page;      /* Makes SMELT_REPORT_PAGE, for which it runs Graphviz's `dot`. */
} smelt_report_options;

/* Compiles the graph, and tells which kernels it became and why. The inputs give only sizes and
 * strides. Any may be left out, and figures that need an unknown size then are too. */
smelt_status* smelt_explain(const smelt_graph* graph, const smelt_compile_options* compile_options,
                            const smelt_tensor* inputs, size_t input_count,
                            const smelt_report_options* options, smelt_report** report);
/* Compiles the graph, and times whole runs and each kernel on as many threads as compiled it. The
 * inputs are in the host's memory, and stay as they are. Those left out are made up. */
smelt_status* smelt_profile(const smelt_graph* graph, const smelt_compile_options* compile_options,
                            const smelt_tensor* inputs, size_t input_count,
                            const smelt_report_options* options, smelt_report** report);

/* docs/architecture.md shows each. */
typedef int32_t smelt_level;
enum {
  SMELT_LEVEL_GRAPH = 0,
  SMELT_LEVEL_KERNELS = 1,
  SMELT_LEVEL_SCHEDULE = 2,
  SMELT_LEVEL_LOOPS = 3,
  SMELT_LEVEL_LLVM = 4,
  SMELT_LEVEL_ASSEMBLY = 5,
  SMELT_LEVEL_DOT = 6 /* The kernels, for Graphviz. */
};
/* The compiler's own view of the graph, as a report's text. It may change with any release. */
smelt_status* smelt_emit(const smelt_graph* graph, const smelt_compile_options* compile_options,
                         smelt_level level, smelt_report** report);

void smelt_report_free(smelt_report* report);

typedef int32_t smelt_report_format;
enum {
  SMELT_REPORT_TEXT = 0,
  SMELT_REPORT_JSON = 1,  /* With the keys of the command line's --json. */
  SMELT_REPORT_HTML = 2,  /* A part for a page or a notebook. */
  SMELT_REPORT_PAGE = 3,  /* A whole HTML page. */
  SMELT_REPORT_TRACE = 4, /* For Perfetto. */
  SMELT_REPORT_NOTES = 5  /* Warnings, a line each. */
};

/* Lasts as long as the report. Null for a format that it does not have. */
const char* smelt_report_text(const smelt_report* report, smelt_report_format format);
/* What smelt_explain compiled, to run or to save. It lasts as long as the report. */
const smelt_program* smelt_report_program(const smelt_report* report);
/* Fails if a profile is slower than its baseline by more than `most`, such as 0.1, or if the
 * baseline is for other sizes or threads. */
smelt_status* smelt_report_check_slowdown(const smelt_report* report, double most);

/* ---- Streams: graphs that take their data in chunks. docs/streaming.md is the guide. ---- */

/* Immutable, like a program. */
typedef struct smelt_stream smelt_stream;

/* Compiles the graph for chunks along the symbol `dim`. */
smelt_status* smelt_stream_compile(const smelt_graph* graph, const char* dim,
                                   const smelt_compile_options* options, smelt_stream** stream);
void smelt_stream_free(smelt_stream* stream);

typedef int32_t smelt_stream_role;
enum {
  SMELT_CHUNK_INPUT = 0,  /* All of the graph's inputs. */
  SMELT_CHUNK_OUTPUT = 1, /* Its outputs that keep the dimension. */
  SMELT_FINISH_INPUT = 2, /* Its inputs that lack it, which must be the same throughout. */
  SMELT_FINISH_OUTPUT = 3 /* Its other outputs. */
};

size_t smelt_stream_port_count(const smelt_stream* stream, smelt_stream_role role);
/* As smelt_program_input. */
smelt_status* smelt_stream_port(const smelt_stream* stream, smelt_stream_role role, size_t position,
                                smelt_port* port);

/* The memory that a chunk of so many rows takes on one thread: its inputs, outputs and workspace.
 * The stream must have been compiled with every other symbol fixed. */
smelt_status* smelt_stream_chunk_size(const smelt_stream* stream, int64_t rows, size_t* bytes);

/* What is known of the rows so far. Like a context, it serves one thread at a time. A call that
 * fails leaves it as it was. */
typedef struct smelt_state smelt_state;

smelt_status* smelt_state_create(const smelt_stream* stream, const smelt_context_options* options,
                                 smelt_state** state);
void smelt_state_free(smelt_state* state);
int64_t smelt_state_rows(const smelt_state* state);

/* Adds a chunk of any number of rows, and writes its outputs. */
smelt_status* smelt_state_feed(smelt_state* state, const smelt_tensor* inputs, size_t input_count,
                               const smelt_tensor* outputs, size_t output_count,
                               const smelt_run_options* options);
/* Adds the rows of `later`, as if they came next. */
smelt_status* smelt_state_merge(smelt_state* state, const smelt_state* later);
/* Writes the results for the rows so far. More may follow. */
smelt_status* smelt_state_finish(smelt_state* state, const smelt_tensor* inputs, size_t input_count,
                                 const smelt_tensor* outputs, size_t output_count);
/* As smelt_context_output_shape. The inputs are a chunk's. Once one has been fed, a
 * SMELT_FINISH_OUTPUT needs none. */
smelt_status* smelt_state_output_shape(smelt_state* state, smelt_stream_role role,
                                       const smelt_tensor* inputs, size_t input_count,
                                       size_t position, int32_t* rank, int64_t* shape);

/* Sets `size` to that of the saved state, and writes it if `capacity` has room. Null `bytes` only
 * asks for the size. */
smelt_status* smelt_state_save(const smelt_state* state, void* bytes, size_t capacity,
                               size_t* size);
/* Replaces the state by one that was saved from the same graph and dimension, on any machine. */
smelt_status* smelt_state_restore(smelt_state* state, const void* bytes, size_t size);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif /* SMELT_SMELT_H_ */
