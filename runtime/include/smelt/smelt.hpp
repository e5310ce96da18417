// smelt's C++ API: a header-only wrapper over smelt.h, whose comments say what each call does.
//
// Nothing here throws. A Graph, Program or Context that could not be made holds the reason, and
// hands it on to whatever is made from it, so one check at the end covers every step.

#ifndef SMELT_SMELT_HPP_
#define SMELT_SMELT_HPP_

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "smelt/smelt.h"

// NOLINTBEGIN(google-explicit-constructor): arguments convert so that calls stay short.

namespace smelt {
inline namespace v1 {

class [[nodiscard]] Status {
 public:
  Status() = default;
  // Takes ownership.
  explicit Status(smelt_status* status) : status_(status) {}
  Status(smelt_code code, const char* message) : Status(smelt_status_create(code, message)) {}
  Status(const Status& other) : Status(other.code(), other.message()) {}
  Status(Status&& other) noexcept : status_(std::exchange(other.status_, nullptr)) {}
  Status& operator=(Status other) noexcept {
    std::swap(status_, other.status_);
    return *this;
  }
  ~Status() {
    if (!ok()) smelt_status_free(status_);
  }

  bool ok() const { return status_ == nullptr; }
  smelt_code code() const { return smelt_status_code(status_); }
  const char* message() const { return smelt_status_message(status_); }

 private:
  smelt_status* status_ = nullptr;
};

// An argument that is a braced list, or a container such as a vector. It copies nothing.
template <typename T>
class List {
 public:
  List() = default;
  List(const std::initializer_list<T>& items) : data_(std::data(items)), size_(items.size()) {}
  template <typename Container,
            typename = std::enable_if_t<std::is_convertible_v<
                decltype(std::data(std::declval<const Container&>())), const T*>>>
  List(const Container& items) : data_(std::data(items)), size_(std::size(items)) {}

  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  size_t size() const { return size_; }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

// An argument that is a C string, a std::string or a path. It copies nothing.
class Text {
 public:
  Text(const char* text = nullptr) : text_(text) {}
  template <typename String, typename = decltype(std::declval<const String&>().c_str())>
  Text(const String& text) : text_(text.c_str()) {}

  const char* c_str() const { return text_; }

 private:
  const char* text_;
};

namespace detail {
class Arguments;
}  // namespace detail

// Sizes or strides.
class Shape {
 public:
  Shape() = default;
  // More than SMELT_MAX_RANK are counted but not kept, so the call that gets them fails.
  explicit Shape(List<int64_t> sizes) : rank_(sizes.size()) {
    std::copy_n(sizes.begin(), size(), sizes_.begin());
  }

  const int64_t* data() const { return sizes_.data(); }
  size_t size() const { return std::min(rank_, sizes_.size()); }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size(); }
  int64_t operator[](size_t axis) const { return sizes_[axis]; }

  size_t element_count() const {
    size_t count = 1;
    for (const int64_t extent : *this) count *= static_cast<size_t>(extent);
    return count;
  }

 private:
  friend class detail::Arguments;
  friend class Tensor;

  size_t rank_ = 0;
  std::array<int64_t, SMELT_MAX_RANK> sizes_;
};

template <typename T>
constexpr smelt_dtype DTypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return SMELT_BOOL;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    const int doublings = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return (std::is_signed_v<T> ? SMELT_I8 : SMELT_U8) + doublings;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? SMELT_F32 : SMELT_F64;
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                  "this type has no dtype: give the Tensor one, such as SMELT_F16");
    return sizeof(T) == 8 ? SMELT_C64 : SMELT_C128;
  }
}

// A view of your memory: {data, {2, 3}} by position, or {"x", data, {2, 3}} by name. The name and
// the data must outlive it. Strides are in bytes.
class Tensor {
 public:
  template <typename T>
  Tensor(T* data, List<int64_t> shape, List<int64_t> strides = {})
      : Tensor(Text(), DTypeOf<std::remove_const_t<T>>(), data, shape, strides) {}
  template <typename T>
  Tensor(Text name, T* data, List<int64_t> shape, List<int64_t> strides = {})
      : Tensor(name, DTypeOf<std::remove_const_t<T>>(), data, shape, strides) {}
  // An array of int64_t could otherwise be the shape, and the name the data.
  template <typename Char, typename T, size_t N,
            typename = std::enable_if_t<std::is_same_v<const Char, const char>>>
  Tensor(Char* name, T (&data)[N], List<int64_t> shape) : Tensor(Text(name), +data, shape) {}
  template <typename T>
  Tensor(Text name, smelt_dtype dtype, T* data, List<int64_t> shape, List<int64_t> strides = {})
      : name_(name),
        dtype_(dtype),
        data_(data),
        shape_(shape),
        strides_(strides),
        is_const_(std::is_const_v<T>) {}
  // For a question about shapes alone.
  Tensor(Text name, smelt_dtype dtype, std::nullptr_t /*data*/, List<int64_t> shape,
         List<int64_t> strides = {})
      : Tensor(name, dtype, static_cast<void*>(nullptr), shape, strides) {}

  // The same view, of a GPU's memory.
  [[nodiscard]] Tensor OnGpu(int32_t index = 0) const {
    Tensor moved = *this;
    moved.device_ = {SMELT_DEVICE_CUDA, index};
    return moved;
  }

  bool is_const() const { return is_const_; }

  // Valid while this tensor is. Strides of another count than the sizes give an invalid rank.
  smelt_tensor c_tensor() const {
    const bool has_strides = strides_.rank_ > 0;
    const bool agree = !has_strides || strides_.rank_ == shape_.rank_;
    return {sizeof(smelt_tensor),
            name_.c_str(),
            const_cast<void*>(data_),
            dtype_,
            agree ? static_cast<int32_t>(shape_.rank_) : -1,
            shape_.data(),
            has_strides ? strides_.data() : nullptr,
            device_};
  }

 private:
  Text name_;
  smelt_dtype dtype_;
  const void* data_;
  Shape shape_;
  Shape strides_;
  bool is_const_;
  smelt_device device_ = {SMELT_DEVICE_CPU, 0};
};

namespace detail {

// A C handle, or the reason why there is none.
template <typename T, void (*Free)(T*)>
class Handle {
 public:
  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }
  // For the C API.
  T* get() const { return handle_.get(); }

  Handle(Handle&& other) noexcept
      : handle_(std::move(other.handle_)), status_(std::exchange(other.status_, MovedFrom())) {}
  Handle& operator=(Handle&& other) noexcept {
    if (this != &other) {
      handle_ = std::move(other.handle_);
      status_ = std::exchange(other.status_, MovedFrom());
    }
    return *this;
  }

 protected:
  // `make` is not called if `earlier` is a failure.
  template <typename Make>
  Handle(const Status& earlier, Make make) {
    T* made = nullptr;
    status_ = earlier.ok() ? Status(make(&made)) : earlier;
    handle_.reset(made);
  }

  T* release() {
    status_ = MovedFrom();
    return handle_.release();
  }

  // Calls `change` unless there has been a failure, and keeps the first.
  template <typename Change>
  void Apply(Change change) {
    if (ok()) status_ = Status(change());
  }

 private:
  static Status MovedFrom() { return {SMELT_INVALID_ARGUMENT, "the object has been moved from"}; }

  struct Deleter {
    void operator()(T* handle) const { Free(handle); }
  };

  std::unique_ptr<T, Deleter> handle_;
  Status status_;
};

// Lays wrapped values out as the array that C expects. It allocates only to grow.
template <typename T>
class Array {
 public:
  // Null if there is no memory.
  template <typename From, typename Convert>
  const T* Fill(List<From> items, Convert convert) {
    if (items_ == nullptr || items.size() > capacity_) {
      items_.reset(new (std::nothrow) T[items.size()]);
      capacity_ = items.size();
    }
    if (items_ != nullptr) std::transform(items.begin(), items.end(), items_.get(), convert);
    return items_.get();
  }

 private:
  std::unique_ptr<T[]> items_;
  size_t capacity_ = 0;
};

// A move leaves it clear.
struct MovableFlag {
  MovableFlag() = default;
  MovableFlag(MovableFlag&& /*other*/) noexcept {}
  MovableFlag& operator=(MovableFlag&& /*other*/) noexcept { return *this; }

  std::atomic<bool> flag = false;
};

inline smelt_tensor TensorToC(const Tensor& tensor) { return tensor.c_tensor(); }
inline smelt_status* OutOfMemory() {
  return smelt_status_create(SMELT_OUT_OF_MEMORY, "out of memory");
}

}  // namespace detail

// A size such as 3, a symbol such as "batch", or both: {"batch", 3}.
struct Dim {
  template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
  Dim(Integer size) : dim{static_cast<int64_t>(size), nullptr} {}
  Dim(const char* symbol, int64_t size = -1) : dim{size, symbol} {}
  Dim(const std::string& symbol, int64_t size = -1) : Dim(symbol.c_str(), size) {}

  smelt_dim dim;
};

// A name or a number.
class Operand {
 public:
  template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Operand(Number number) {
    using Widest = std::conditional_t<std::is_floating_point_v<Number>, double, decltype(+number)>;
    std::to_chars(number_.data(), &number_.back(), static_cast<Widest>(number));
  }
  Operand(const char* name) : name_(name) {}
  Operand(const std::string& name) : Operand(name.c_str()) {}

  // Valid while this operand is.
  smelt_operand c_operand() const {
    return {name_, number_.front() != '\0' ? number_.data() : nullptr};
  }

 private:
  const char* name_ = nullptr;
  std::array<char, 32> number_ = {};
};

class Graph : public detail::Handle<smelt_graph, smelt_graph_free> {
 public:
  Graph() : Handle({}, smelt_graph_create) {}

  static Graph Load(Text path, List<Tensor> constants = {}, List<smelt_limit> limits = {},
                    List<const char*> outputs = {}) {
    return {constants, limits, outputs,
            [&](const smelt_load_options* options, smelt_graph** graph) {
              return smelt_graph_load(path.c_str(), options, graph);
            }};
  }
  static Graph FromMemory(std::string_view bytes, List<Tensor> constants = {},
                          List<smelt_limit> limits = {}, List<const char*> outputs = {}) {
    return {constants, limits, outputs,
            [&](const smelt_load_options* options, smelt_graph** graph) {
              return smelt_graph_load_memory(bytes.data(), bytes.size(), options, graph);
            }};
  }

  // The first of these to fail sets status(), and the later ones do nothing.
  Graph& AddInput(Text name, smelt_dtype dtype, List<Dim> shape,
                  smelt_layout layout = SMELT_ROW_MAJOR) {
    Apply([&] {
      detail::Array<smelt_dim> array;
      const smelt_dim* dims = array.Fill(shape, [](const Dim& one) { return one.dim; });
      const auto rank = static_cast<int32_t>(shape.size());
      const smelt_port port = {sizeof(port), name.c_str(), dtype, rank, dims, nullptr, layout, 0};
      return dims != nullptr ? smelt_graph_add_input(get(), &port) : detail::OutOfMemory();
    });
    return *this;
  }
  Graph& SetLimit(Text name, int64_t value) {
    Apply([&] { return smelt_graph_set_limit(get(), name.c_str(), value); });
    return *this;
  }
  Graph& SetTypicalSize(Text symbol, int64_t size) {
    Apply([&] { return smelt_graph_set_typical_size(get(), symbol.c_str(), size); });
    return *this;
  }
  Graph& AddConstant(const Tensor& named_value) {
    const smelt_tensor value = named_value.c_tensor();
    Apply([&] { return smelt_graph_add_constant(get(), &value); });
    return *this;
  }
  Graph& AddNode(Text name, Text op, List<Operand> operands, Text attributes = {}) {
    Apply([&] {
      detail::Array<smelt_operand> array;
      const auto* items = array.Fill(operands, [](const Operand& one) { return one.c_operand(); });
      if (items == nullptr) return detail::OutOfMemory();
      return smelt_graph_add_node(get(), name.c_str(), op.c_str(), items, operands.size(),
                                  attributes.c_str());
    });
    return *this;
  }
  Graph& AddOutput(Text name, smelt_layout layout = SMELT_ROW_MAJOR, Text alias = {}) {
    Apply([&] { return smelt_graph_add_output(get(), name.c_str(), layout, alias.c_str()); });
    return *this;
  }

  Status Save(Text path) const {
    return ok() ? Status(smelt_graph_save(get(), path.c_str())) : status();
  }

 private:
  friend class Program;

  template <typename Read>
  Graph(List<Tensor> constants, List<smelt_limit> limits, List<const char*> outputs, Read read)
      : Handle({}, [&](smelt_graph** graph) {
          detail::Array<smelt_tensor> array;
          const smelt_load_options options = {
              sizeof(options),  array.Fill(constants, detail::TensorToC),
              constants.size(), limits.begin(),
              limits.size(),    outputs.begin(),
              outputs.size()};
          return options.constants != nullptr ? read(&options, graph) : detail::OutOfMemory();
        }) {}
};

// Succeeds if programs can run on that GPU, and otherwise says why not.
inline Status CheckGpu(int32_t index = 0) {
  return Status(smelt_device_check({SMELT_DEVICE_CUDA, index}));
}

struct CompileOptions {
  std::string cpu = {};
  int threads = 0;
  int device = SMELT_DEVICE_CPU;
  bool checked = false;
  // Such as {{"x", 0, {4, nullptr}}}. The names must outlive the compilation.
  std::vector<smelt_stride> strides = {};
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  // Set it from any thread to stop the compilation.
  const std::atomic<bool>* cancel = nullptr;
  // As in smelt_compile_options, where having none is null.
  std::optional<std::string> cache = {};
  int64_t cache_bytes = 0;
  bool unfused = false;
  bool as_declared = false;
};

namespace detail {

inline int IsCancelled(void* flag) { return static_cast<std::atomic<bool>*>(flag)->load() ? 1 : 0; }
inline int64_t Nanoseconds(std::chrono::steady_clock::time_point deadline) {
  if (deadline == std::chrono::steady_clock::time_point::max()) return 0;
  return std::max<int64_t>(1, std::chrono::nanoseconds(deadline.time_since_epoch()).count());
}

template <typename Compile>
smelt_status* WithOptions(const CompileOptions& options, List<Dim> sizes, Compile compile) {
  Array<smelt_dim> array;
  const smelt_compile_options all = {sizeof(all),
                                     options.cpu.c_str(),
                                     options.threads,
                                     array.Fill(sizes, [](const Dim& one) { return one.dim; }),
                                     sizes.size(),
                                     options.device,
                                     options.checked ? 1 : 0,
                                     options.strides.data(),
                                     options.strides.size(),
                                     Nanoseconds(options.deadline),
                                     options.cancel != nullptr ? IsCancelled : nullptr,
                                     const_cast<std::atomic<bool>*>(options.cancel),
                                     options.cache ? options.cache->c_str() : nullptr,
                                     options.cache_bytes,
                                     options.unfused ? 1 : 0,
                                     options.as_declared ? 1 : 0};
  return all.sizes != nullptr ? compile(&all) : OutOfMemory();
}

}  // namespace detail

class Program : public detail::Handle<smelt_program, smelt_program_free> {
 public:
  // `sizes` fixes symbols: {{"batch", 1}}.
  static Program Compile(const Graph& graph, const CompileOptions& options = {},
                         List<Dim> sizes = {}) {
    return {graph.status(), [&](smelt_program** program) {
              return detail::WithOptions(options, sizes, [&](const smelt_compile_options* all) {
                return smelt_compile(graph.get(), all, program);
              });
            }};
  }
  // With a graph that is not needed again, the weights are never in memory twice.
  static Program Compile(Graph&& graph, const CompileOptions& options = {}, List<Dim> sizes = {}) {
    return {graph.status(), [&](smelt_program** program) {
              return detail::WithOptions(options, sizes, [&](const smelt_compile_options* all) {
                return smelt_compile_and_free(graph.release(), all, program);
              });
            }};
  }
  static Program Load(Text path) {
    return {{}, [&](smelt_program** program) { return smelt_program_load(path.c_str(), program); }};
  }
  static Program FromMemory(std::string_view bytes) {
    return {{}, [&](smelt_program** program) {
              return smelt_program_load_memory(bytes.data(), bytes.size(), program);
            }};
  }

  Status Save(Text path) const {
    return ok() ? Status(smelt_program_save(get(), path.c_str())) : status();
  }

  int device() const { return smelt_program_device(get()); }
  size_t input_count() const { return smelt_program_input_count(get()); }
  size_t output_count() const { return smelt_program_output_count(get()); }
  // Past the last, a port with a null name.
  smelt_port input(size_t position) const { return Describe(smelt_program_input, position); }
  smelt_port output(size_t position) const { return Describe(smelt_program_output, position); }

 private:
  template <typename Make>
  Program(const Status& earlier, Make make) : Handle(earlier, make) {}

  smelt_port Describe(decltype(smelt_program_input)* describe, size_t position) const {
    smelt_port port = {};
    port.struct_size = sizeof(port);
    smelt_status_free(describe(get(), position, &port));
    return port;
  }
};

// Your own threads, for smelt to use in place of its own. It must outlive the contexts that use it.
class Executor {
 public:
  virtual ~Executor() = default;
  // Either returns true and has `task(argument)` called exactly once, or returns false.
  virtual bool Schedule(void (*task)(void*), void* argument) noexcept = 0;
};

struct ContextOptions {
  int threads = 0;
  size_t workspace_limit = 0;
  Executor* executor = nullptr;
  int gpu = 0;
};

struct RunOptions {
  void* workspace = nullptr;
  size_t workspace_size = 0;
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  // Set it from any thread to stop the run.
  const std::atomic<bool>* cancel = nullptr;
  // As in smelt_run_options.
  void* stream = nullptr;
  bool asynchronous = false;
};

namespace detail {

inline int Schedule(void* executor, void (*task)(void*), void* argument) {
  return static_cast<Executor*>(executor)->Schedule(task, argument) ? 0 : 1;
}

inline smelt_context_options ToC(const ContextOptions& options) {
  return {sizeof(smelt_context_options),
          options.threads,
          options.workspace_limit,
          options.executor != nullptr ? Schedule : nullptr,
          options.executor,
          options.gpu};
}
inline smelt_run_options ToC(const RunOptions& options) {
  return {sizeof(smelt_run_options),
          options.workspace,
          options.workspace_size,
          Nanoseconds(options.deadline),
          options.cancel != nullptr ? IsCancelled : nullptr,
          const_cast<std::atomic<bool>*>(options.cancel),
          options.stream,
          options.asynchronous ? 1 : 0};
}

// The tensors of one call at a time.
class Arguments {
 public:
  template <typename Call>
  Status With(const Status& earlier, List<Tensor> inputs, List<Tensor> outputs, Call call) {
    if (!earlier.ok()) return earlier;
    // The C API's own check would come too late for the arrays.
    if (is_in_use_.flag.exchange(true, std::memory_order_acquire))
      return {SMELT_INVALID_ARGUMENT, "the context is in use; each thread needs one of its own"};
    const smelt_tensor* in = inputs_.Fill(inputs, TensorToC);
    const smelt_tensor* out = outputs_.Fill(outputs, TensorToC);
    Status result(in != nullptr && out != nullptr ? call(in, out) : OutOfMemory());
    is_in_use_.flag.store(false, std::memory_order_release);
    return result;
  }

  // For a call that writes the outputs.
  template <typename Call>
  Status Writing(const Status& earlier, List<Tensor> inputs, List<Tensor> outputs, Call call) {
    if (std::any_of(outputs.begin(), outputs.end(),
                    [](const Tensor& output) { return output.is_const(); }))
      return {SMELT_INVALID_ARGUMENT, "an output points to const data"};
    return With(earlier, inputs, outputs, call);
  }

  // `ask` takes the inputs, and places for a rank and sizes.
  template <typename Ask>
  Status AskShape(const Status& earlier, List<Tensor> inputs, Shape& shape, Ask ask) {
    return With(earlier, inputs, {}, [&](const smelt_tensor* in, const smelt_tensor*) {
      int32_t rank = 0;
      smelt_status* status = ask(in, &rank, shape.sizes_.data());
      shape.rank_ = static_cast<size_t>(rank);
      return status;
    });
  }

 private:
  MovableFlag is_in_use_;
  Array<smelt_tensor> inputs_;
  Array<smelt_tensor> outputs_;
};

}  // namespace detail

class Context : public detail::Handle<smelt_context, smelt_context_free> {
 public:
  explicit Context(const Program& program, const ContextOptions& options = {})
      : Handle(program.status(), [&](smelt_context** context) {
          const smelt_context_options all = detail::ToC(options);
          return smelt_context_create(program.get(), &all, context);
        }) {}

  Status Run(List<Tensor> inputs, List<Tensor> outputs, const RunOptions& options = {}) {
    const smelt_run_options all = detail::ToC(options);
    return arguments_.Writing(
        status(), inputs, outputs, [&](const smelt_tensor* in, const smelt_tensor* out) {
          return smelt_context_run(get(), in, inputs.size(), out, outputs.size(), &all);
        });
  }

  Status OutputShape(List<Tensor> inputs, size_t position, Shape& shape) {
    return arguments_.AskShape(
        status(), inputs, shape, [&](const smelt_tensor* in, int32_t* rank, int64_t* sizes) {
          return smelt_context_output_shape(get(), in, inputs.size(), position, rank, sizes);
        });
  }

  Status WorkspaceSize(List<Tensor> inputs, List<Tensor> outputs, size_t& size) {
    return arguments_.With(
        status(), inputs, outputs, [&](const smelt_tensor* in, const smelt_tensor* out) {
          return smelt_context_workspace_size(get(), in, inputs.size(), out, outputs.size(), &size);
        });
  }

 private:
  detail::Arguments arguments_;
};

// A graph that takes its data in chunks along the symbol `dim`.
class Stream : public detail::Handle<smelt_stream, smelt_stream_free> {
 public:
  Stream(const Graph& graph, Text dim, const CompileOptions& options = {}, List<Dim> sizes = {})
      : Handle(graph.status(), [&](smelt_stream** stream) {
          return detail::WithOptions(options, sizes, [&](const smelt_compile_options* all) {
            return smelt_stream_compile(graph.get(), dim.c_str(), all, stream);
          });
        }) {}

  size_t port_count(smelt_stream_role role) const { return smelt_stream_port_count(get(), role); }
  // Past the last, a port with a null name.
  smelt_port port(smelt_stream_role role, size_t position) const {
    smelt_port found = {};
    found.struct_size = sizeof(found);
    smelt_status_free(smelt_stream_port(get(), role, position, &found));
    return found;
  }
};

class State : public detail::Handle<smelt_state, smelt_state_free> {
 public:
  explicit State(const Stream& stream, const ContextOptions& options = {})
      : Handle(stream.status(), [&](smelt_state** state) {
          const smelt_context_options all = detail::ToC(options);
          return smelt_state_create(stream.get(), &all, state);
        }) {}

  int64_t rows() const { return smelt_state_rows(get()); }

  Status Feed(List<Tensor> inputs, List<Tensor> outputs = {}, const RunOptions& options = {}) {
    const smelt_run_options all = detail::ToC(options);
    return arguments_.Writing(
        status(), inputs, outputs, [&](const smelt_tensor* in, const smelt_tensor* out) {
          return smelt_state_feed(get(), in, inputs.size(), out, outputs.size(), &all);
        });
  }
  Status Merge(const State& later) {
    if (!ok()) return status();
    return later.ok() ? Status(smelt_state_merge(get(), later.get())) : later.status();
  }
  Status Finish(List<Tensor> inputs, List<Tensor> outputs) {
    return arguments_.Writing(
        status(), inputs, outputs, [&](const smelt_tensor* in, const smelt_tensor* out) {
          return smelt_state_finish(get(), in, inputs.size(), out, outputs.size());
        });
  }
  Status OutputShape(smelt_stream_role role, List<Tensor> inputs, size_t position, Shape& shape) {
    return arguments_.AskShape(
        status(), inputs, shape, [&](const smelt_tensor* in, int32_t* rank, int64_t* sizes) {
          return smelt_state_output_shape(get(), role, in, inputs.size(), position, rank, sizes);
        });
  }

  // Only the string's own growth can throw.
  Status Save(std::string& bytes) const {
    size_t size = 0;
    if (Status asked = ok() ? Status(smelt_state_save(get(), nullptr, 0, &size)) : status();
        !asked.ok())
      return asked;
    bytes.resize(size);
    return Status(smelt_state_save(get(), bytes.data(), bytes.size(), &size));
  }
  Status Restore(std::string_view bytes) {
    return ok() ? Status(smelt_state_restore(get(), bytes.data(), bytes.size())) : status();
  }

 private:
  detail::Arguments arguments_;
};

}  // namespace v1
}  // namespace smelt

// NOLINTEND(google-explicit-constructor)

#endif  // SMELT_SMELT_HPP_
