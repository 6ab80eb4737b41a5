/* The C API for C++11 and later, with owning types and exceptions. It is all inline.
 *
 *     gpurtc::Device device;
 *     gpurtc::Program program(device, saxpy_bundle);
 *     gpurtc::Buffer<float> x(device, host_x), y(device, host_y);
 *     program.launch(saxpy_saxpy, gpurtc::over(x.size()), 2.0f, x, y, n);
 *     host_y = y.read();
 *
 * A failure throws gpurtc::Error. Each type's get() gives its C handle, which stays its own, and
 * gpurtc::call() reaches the C functions that have no method here. The C headers' rules on threads
 * hold. Copies of a Device, Program, Kernel or Tracker share one object; the other types move. */
#ifndef GPURTC_GPURTC_HPP
#define GPURTC_GPURTC_HPP

#include <gpurtc/gpurtc.h>
#include <gpurtc/tracking.h>

#include <array>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace gpurtc
{

/* what() is the cause and the remedy together. The texts last as long as the exception. */
class Error : public std::runtime_error
{
  public:
    /* Takes `error` over. */
    explicit Error(gpurtc_error *error) : Error({error, gpurtc_error_destroy}, 0) {}

    gpurtc_status status() const noexcept { return gpurtc_error_status(error_.get()); }
    const char *cause() const noexcept { return gpurtc_error_cause(error_.get()); }
    const char *remedy() const noexcept { return gpurtc_error_remedy(error_.get()); }
    /* All that the compiler or driver printed. */
    const char *log() const noexcept { return gpurtc_error_log(error_.get()); }

  private:
    Error(std::shared_ptr<gpurtc_error> error, int)
        : std::runtime_error(gpurtc_error_message(error.get())), error_(std::move(error))
    {
    }

    std::shared_ptr<gpurtc_error> error_;
};

template <class T> class Buffer;

namespace detail
{

template <class Handle, class Pointer> class Owner
{
  public:
    Handle *get() const noexcept { return handle_.get(); }

  protected:
    Pointer handle_;
};

template <class Handle, void (*destroy)(Handle *)> struct Destroyer {
    void operator()(Handle *handle) const noexcept { destroy(handle); }
};

template <class Handle> using Shared = Owner<Handle, std::shared_ptr<Handle>>;
template <class Handle, void (*destroy)(Handle *)>
using Unique = Owner<Handle, std::unique_ptr<Handle, Destroyer<Handle, destroy>>>;

/* What a C function gets for an argument. Its address tells whether it is an owner. */
template <class T, class Handle, class Pointer>
Handle *for_c(T &&, const Owner<Handle, Pointer> *owner)
{
    return owner->get();
}
template <class T> T &&for_c(T &&value, ...)
{
    return std::forward<T>(value);
}

/* What a kernel gets for an argument. */
template <class T> T *for_kernel(Buffer<T> &buffer)
{
    return buffer.address();
}
template <class T> const T *for_kernel(const Buffer<T> &buffer)
{
    return buffer.address();
}
template <class T> const T &for_kernel(const T &value)
{
    static_assert(!std::is_array<T>::value, "a kernel cannot reach a host array: use a Buffer");
    return value;
}

template <class T> gpurtc_argument argument_of(const T &value)
{
    static_assert(std::is_trivially_copyable<T>::value,
                  "a kernel's argument is copied as bytes: put a container's elements in a Buffer");
    return {std::addressof(value), sizeof value};
}

template <class T> constexpr gpurtc_type type_of(gpurtc_type if_signed, gpurtc_type if_unsigned)
{
    return std::is_signed<T>::value ? if_signed : if_unsigned;
}

/* clang-format off */
template <class T> constexpr gpurtc_type type_of()
{
    return std::is_same<T, bool>::value ? GPURTC_TYPE_BOOL
         : std::is_same<T, float>::value ? GPURTC_TYPE_FLOAT
         : std::is_same<T, double>::value ? GPURTC_TYPE_DOUBLE
         : !std::is_integral<T>::value ? GPURTC_TYPE_DECLARED
         : sizeof(T) == 1 ? type_of<T>(GPURTC_TYPE_INT8, GPURTC_TYPE_UINT8)
         : sizeof(T) == 2 ? type_of<T>(GPURTC_TYPE_INT16, GPURTC_TYPE_UINT16)
         : sizeof(T) == 4 ? type_of<T>(GPURTC_TYPE_INT32, GPURTC_TYPE_UINT32)
         : type_of<T>(GPURTC_TYPE_INT64, GPURTC_TYPE_UINT64);
}
/* clang-format on */

template <class T> size_t bytes_of(size_t count)
{
    if (count <= SIZE_MAX / sizeof(T))
        return count * sizeof(T);
    gpurtc_error *error = nullptr;
    gpurtc_error_set(&error, GPURTC_ERROR_LIMIT, nullptr,
                     "%zu elements of %zu bytes are more than memory can hold", count, sizeof(T));
    throw Error(error);
}

} // namespace detail

/* Calls a function whose last parameter is a `gpurtc_error **`, and throws if it fails. The types
 * below stand for their handles: gpurtc::call(gpurtc_program_wait, program). */
template <class Function, class... Arguments> void call(Function function, Arguments &&...arguments)
{
    gpurtc_error *error = nullptr;
    if (function(detail::for_c(std::forward<Arguments>(arguments), std::addressof(arguments))...,
                 &error) != GPURTC_OK)
        throw Error(error);
}

namespace detail
{

/* Calls a function that gives its result in the parameter before the error. */
template <class Result, class Function, class... Arguments>
Result get(Function function, Arguments &&...arguments)
{
    Result result = Result();
    gpurtc::call(function, std::forward<Arguments>(arguments)..., &result);
    return result;
}

} // namespace detail

/* ---- Devices, streams, events and graphs ---- */

class Device : public detail::Shared<gpurtc_device>
{
  public:
    /* Opens the best device. */
    Device() : Device(gpurtc_desc<gpurtc_device_desc>()) {}
    explicit Device(const gpurtc_device_desc &desc)
    {
        handle_.reset(detail::get<gpurtc_device *>(gpurtc_device_open, &desc),
                      gpurtc_device_destroy);
    }
    /* The one that the calling thread uses through CUDA or HIP. */
    static Device current()
    {
        auto desc = gpurtc_desc<gpurtc_device_desc>();
        desc.choice = GPURTC_DEVICE_CURRENT;
        return Device(desc);
    }

    const gpurtc_device_info &info() const { return *gpurtc_device_get_info(get()); }
    void wait() const { call(gpurtc_device_wait, *this); }
};

class Event;

class Stream : public detail::Unique<gpurtc_stream, gpurtc_stream_destroy>
{
  public:
    /* The default stream. Wait for it through the device. */
    Stream() = default;
    explicit Stream(const Device &device)
    {
        handle_.reset(detail::get<gpurtc_stream *>(gpurtc_stream_create, device));
    }
    /* Wraps a cudaStream_t, hipStream_t or cl_command_queue, which stays the caller's. */
    static Stream adopt(const Device &device, void *native)
    {
        Stream stream;
        stream.handle_.reset(detail::get<gpurtc_stream *>(gpurtc_stream_adopt, device, native));
        return stream;
    }

    void wait() const { call(gpurtc_stream_wait, *this); }
    /* Makes the stream's later work wait for the event. */
    void follow(const Event &event) const;
};

class Event : public detail::Unique<gpurtc_event, gpurtc_event_destroy>
{
  public:
    explicit Event(const Device &device)
    {
        handle_.reset(detail::get<gpurtc_event *>(gpurtc_event_create, device));
    }

    void record(const Stream &stream = Stream()) { call(gpurtc_event_record, *this, stream); }
    void wait() const { call(gpurtc_event_wait, *this); }
    bool is_reached() const { return detail::get<bool>(gpurtc_event_query, *this); }
    /* Waits for this event. */
    double milliseconds_since(const Event &start) const
    {
        return detail::get<double>(gpurtc_event_elapsed, start, *this);
    }
};

inline void Stream::follow(const Event &event) const
{
    call(gpurtc_stream_follow, *this, event);
}

/* The programs, buffers and host memory that a graph uses must outlive it. */
class Graph : public detail::Unique<gpurtc_graph, gpurtc_graph_destroy>
{
  public:
    /* Makes the graph do what `work()` gives to `stream`, in place of any earlier recording. If
     * that throws, the recording ends and the graph stays as it was. */
    template <class Work> void record(const Stream &stream, Work &&work)
    {
        call(gpurtc_graph_begin, stream);
        std::unique_ptr<gpurtc_stream, Abandoner> recording(stream.get());
        work();
        if (get())
            call(gpurtc_graph_update, recording.release(), *this);
        else
            handle_.reset(detail::get<gpurtc_graph *>(gpurtc_graph_end, recording.release()));
    }
    void launch(const Stream &stream = Stream()) const { call(gpurtc_graph_launch, *this, stream); }

  private:
    struct Abandoner {
        void operator()(gpurtc_stream *stream) const noexcept
        {
            gpurtc_graph *partial = nullptr;
            gpurtc_graph_end(stream, &partial, nullptr);
            gpurtc_graph_destroy(partial);
        }
    };
};

/* ---- Memory ---- */

/* An array on the device. Counts and offsets are in elements, and are checked. */
template <class T> class Buffer : public detail::Unique<gpurtc_buffer, gpurtc_buffer_destroy>
{
    static_assert(std::is_trivially_copyable<T>::value, "a buffer's elements are copied as bytes");

  public:
    /* Holds nothing. */
    Buffer() = default;
    /* With no `contents` the elements are not initialised. */
    Buffer(const Device &device, size_t count, const T *contents = nullptr)
    {
        handle_.reset(
            detail::get<gpurtc_buffer *>(gpurtc_buffer_create, device, bytes(count), contents));
    }
    template <class Allocator>
    Buffer(const Device &device, const std::vector<T, Allocator> &contents)
        : Buffer(device, contents.size(), contents.data())
    {
    }
    /* Wraps a device pointer or a cl_mem, which stays the caller's. */
    static Buffer adopt(const Device &device, void *native, size_t count)
    {
        Buffer buffer;
        buffer.handle_.reset(
            detail::get<gpurtc_buffer *>(gpurtc_buffer_adopt, device, native, bytes(count)));
        return buffer;
    }

    size_t size() const noexcept { return gpurtc_buffer_size(get()) / sizeof(T); }
    /* For kernels. The host must not read through it. */
    T *address() noexcept { return static_cast<T *>(gpurtc_buffer_address(get())); }
    const T *address() const noexcept { return static_cast<T *>(gpurtc_buffer_address(get())); }

    /* With no stream, a write or read is done on return. With one, `host` must last until then.
     * Neither waits for the work of other streams. */
    void write(size_t offset, const T *host, size_t count, const Stream &stream = Stream())
    {
        call(gpurtc_buffer_write, *this, bytes(offset), host, bytes(count), stream);
    }
    void read(size_t offset, T *host, size_t count, const Stream &stream = Stream()) const
    {
        call(gpurtc_buffer_read, *this, bytes(offset), host, bytes(count), stream);
    }
    std::vector<T> read() const
    {
        std::vector<T> host(size());
        read(0, host.data(), host.size());
        return host;
    }
    /* Queues setting every byte to zero, also with no stream. Other streams do not wait for it, so
     * name the one that uses the buffer next. */
    void zero(const Stream &stream = Stream())
    {
        call(gpurtc_buffer_fill, *this, size_t(0), uint8_t(0), bytes(size()), stream);
    }

  private:
    static size_t bytes(size_t count) { return detail::bytes_of<T>(count); }
};

/* An allocator of pinned host memory: std::vector<float, Pinned<float>> host(count, device). */
template <class T> struct Pinned {
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    Pinned(const Device &owner) noexcept : device(owner) {}
    template <class U> Pinned(const Pinned<U> &other) noexcept : device(other.device) {}
    /* Declared, so that a move copies: a container that was moved from may allocate again. */
    Pinned(const Pinned &) = default;
    Pinned &operator=(const Pinned &) = default;

    T *allocate(size_t count)
    {
        size_t size = detail::bytes_of<T>(count);
        return static_cast<T *>(detail::get<void *>(gpurtc_pinned_allocate, device, size));
    }
    void deallocate(T *host, size_t) noexcept { gpurtc_pinned_free(device.get(), host); }
    template <class U> bool operator==(const Pinned<U> &other) const
    {
        return device.get() == other.device.get();
    }
    template <class U> bool operator!=(const Pinned<U> &other) const { return !(*this == other); }

    Device device;
};

/* ---- Launches ---- */

/* A gpurtc_launch with setters that chain: gpurtc::over(n).threads(128).on(stream). */
struct Launch : gpurtc_launch {
    explicit Launch(const gpurtc_launch &fields) : gpurtc_launch(fields) {}

    /* The block's size. */
    Launch threads(uint32_t x, uint32_t y = 1, uint32_t z = 1) const
    {
        Launch changed = *this;
        changed.block[0] = x;
        changed.block[1] = y;
        changed.block[2] = z;
        return changed;
    }
    Launch shared(size_t bytes) const
    {
        Launch changed = *this;
        changed.shared_bytes = bytes;
        return changed;
    }
    Launch on(const Stream &queue) const
    {
        Launch changed = *this;
        changed.stream = queue.get();
        return changed;
    }
};

/* Enough blocks to give each item a thread. With no items along some axis, nothing is launched. */
inline Launch over(size_t x, size_t y = 1, size_t z = 1)
{
    Launch launch(gpurtc_launch_over(y && z ? x : 0));
    launch.items[1] = y;
    launch.items[2] = z;
    return launch;
}

/* So many blocks, likewise. */
inline Launch grid(uint32_t x, uint32_t y = 1, uint32_t z = 1)
{
    Launch launch(gpurtc_launch_grid(y && z ? x : 0, 0));
    launch.grid[1] = y;
    launch.grid[2] = z;
    return launch;
}

/* ---- Bundles, programs and kernels ---- */

/* A source or a .gpurtc file that is read at run time. */
class Bundle : public detail::Unique<gpurtc_bundle, gpurtc_bundle_destroy>
{
  public:
    explicit Bundle(const gpurtc_source_desc &desc)
        : Bundle(detail::get<gpurtc_bundle *>(gpurtc_bundle_create, &desc))
    {
    }
    static Bundle from_text(const std::string &text)
    {
        auto desc = gpurtc_desc<gpurtc_source_desc>();
        desc.text = text.c_str();
        return Bundle(desc);
    }
    /* A file that gpurtc-embed wrote. */
    static Bundle read(const std::string &path)
    {
        return Bundle(detail::get<gpurtc_bundle *>(gpurtc_bundle_read, path.c_str()));
    }

  private:
    explicit Bundle(gpurtc_bundle *bundle) { handle_.reset(bundle); }
};

/* A GPURTC_CONSTANT's name and a copy of its value: {"field", 2.0f}. The type of a number, or of
 * the numbers in an array, is checked against the declaration. A struct has its size checked. */
class Constant
{
  public:
    template <class T> Constant(std::string name, const T &value) : name_(std::move(name))
    {
        keep(&value, 1);
    }
    template <class T, size_t Count>
    Constant(std::string name, const std::array<T, Count> &values) : name_(std::move(name))
    {
        keep(values.data(), Count);
    }
    template <class T>
    Constant(std::string name, const std::vector<T> &values) : name_(std::move(name))
    {
        keep(values.data(), values.size());
    }

    /* It points into this object. */
    gpurtc_constant get() const { return {name_.c_str(), type_, bytes_.data(), bytes_.size()}; }

  private:
    template <class T> void keep(const T *values, size_t count)
    {
        using Element = typename std::remove_all_extents<T>::type;
        static_assert(std::is_trivially_copyable<T>::value && !std::is_pointer<Element>::value,
                      "a constant is a number, or an array or plain struct of numbers");
        type_ = detail::type_of<Element>();
        bytes_.assign(reinterpret_cast<const char *>(values), count * sizeof(T));
    }

    std::string name_, bytes_;
    gpurtc_type type_;
};

/* It keeps its program alive. */
class Kernel : public detail::Shared<gpurtc_kernel>
{
  public:
    /* A Buffer gives its address. Nothing is converted, and only the sizes are checked. */
    template <class... Arguments>
    void launch(const gpurtc_launch &shape, const Arguments &...arguments) const
    {
        submit(shape, {detail::argument_of(detail::for_kernel(arguments))...});
    }
    gpurtc_kernel_info info() const
    {
        auto filled = gpurtc_desc<gpurtc_kernel_info>();
        call(gpurtc_kernel_get_info, *this, &filled);
        return filled;
    }

  private:
    friend class Program;
    explicit Kernel(std::shared_ptr<gpurtc_kernel> kernel) { handle_ = std::move(kernel); }
    void submit(const gpurtc_launch &shape, std::initializer_list<gpurtc_argument> list) const
    {
        call(gpurtc_kernel_launch, *this, &shape, list.begin(), list.size());
    }
};

/* When the last of its copies, kernels and specialisations goes, it waits for the device and
 * unloads. So an exception may pass while its kernels run. */
class Program : public detail::Shared<gpurtc_program>
{
  public:
    /* `bundle` is an embedded one. The constants come after those of `desc`. */
    Program(const Device &device, const gpurtc_bundle &bundle,
            const std::vector<Constant> &constants = {},
            const gpurtc_program_desc &desc = gpurtc_desc<gpurtc_program_desc>())
    {
        load(device, &bundle, constants, desc);
    }
    Program(const Device &device, const Bundle &bundle, const std::vector<Constant> &constants = {},
            const gpurtc_program_desc &desc = gpurtc_desc<gpurtc_program_desc>())
    {
        load(device, bundle.get(), constants, desc);
    }

    /* Calls a launcher from gpurtc-embed, so the C++ compiler checks and converts the arguments. A
     * Buffer<T> gives a T *. */
    template <class Launcher, class... Arguments>
    void launch(Launcher launcher, const gpurtc_launch &shape, Arguments &&...arguments) const
    {
        gpurtc::call(launcher, *this, &shape, detail::for_kernel(arguments)...);
    }
    Kernel kernel(const std::string &name) const
    {
        auto *found = detail::get<gpurtc_kernel *>(gpurtc_program_kernel, *this, name.c_str());
        return Kernel(std::shared_ptr<gpurtc_kernel>(handle_, found));
    }
    Program specialize(const std::vector<Constant> &constants) const
    {
        std::vector<gpurtc_constant> list = append({}, constants);
        auto *found = detail::get<gpurtc_program *>(gpurtc_program_specialize, *this, list.data(),
                                                    list.size());
        Program specialized = *this;
        specialized.handle_ = {handle_, found};
        return specialized;
    }
    gpurtc_program_info info() const
    {
        auto filled = gpurtc_desc<gpurtc_program_info>();
        call(gpurtc_program_get_info, *this, &filled);
        return filled;
    }

  private:
    static std::vector<gpurtc_constant> append(std::vector<gpurtc_constant> list,
                                               const std::vector<Constant> &constants)
    {
        for (const Constant &constant : constants)
            list.push_back(constant.get());
        return list;
    }
    void load(const Device &device, const gpurtc_bundle *bundle,
              const std::vector<Constant> &constants, gpurtc_program_desc desc)
    {
        std::vector<gpurtc_constant> list(desc.constants, desc.constants + desc.constant_count);
        list = append(std::move(list), constants);
        desc.constants = list.data();
        desc.constant_count = list.size();
        auto unload = [device](gpurtc_program *program) {
            gpurtc_device_wait(device.get(), nullptr);
            gpurtc_program_destroy(program);
        };
        handle_.reset(detail::get<gpurtc_program *>(gpurtc_program_load, device, bundle, &desc),
                      unload);
    }
};

/* ---- The tracker. Tracks last until the same tracker or lane gets its next event. ---- */

class Tracker : public detail::Shared<gpurtc_tracker>
{
  public:
    explicit Tracker(const Device &device,
                     const gpurtc_tracker_desc &desc = gpurtc_desc<gpurtc_tracker_desc>())
    {
        handle_.reset(detail::get<gpurtc_tracker *>(gpurtc_tracker_create, device, &desc),
                      gpurtc_tracker_destroy);
    }

    const gpurtc_tracks &run(const gpurtc_hits &hits)
    {
        return *detail::get<const gpurtc_tracks *>(gpurtc_tracker_run, *this, &hits);
    }
};

namespace detail
{
struct LaneDestroyer {
    Shared<gpurtc_tracker> tracker;
    void operator()(gpurtc_lane *lane) const noexcept { gpurtc_lane_destroy(lane); }
};
} // namespace detail

/* It keeps its tracker alive. */
class Lane : public detail::Owner<gpurtc_lane, std::unique_ptr<gpurtc_lane, detail::LaneDestroyer>>
{
  public:
    explicit Lane(const Tracker &tracker)
    {
        handle_ = {detail::get<gpurtc_lane *>(gpurtc_lane_create, tracker), {tracker}};
    }

    void submit(const gpurtc_hits &hits) { call(gpurtc_lane_submit, *this, &hits); }
    const gpurtc_tracks &collect()
    {
        return *detail::get<const gpurtc_tracks *>(gpurtc_lane_collect, *this);
    }
};

} // namespace gpurtc

#endif
