// Comparing one of our declarations with a vendor's.
#include <cuda.h>

#include <string_view>
#include <type_traits>

// Whether our type can stand for theirs in a call. Our `void *` stands for any handle or device
// address; other pointers must lead to types that agree; enums and integers must have one size.
template <class Ours, class Theirs> constexpr bool agree() {
    using O = std::remove_cv_t<Ours>;
    using T = std::remove_cv_t<Theirs>;
    if constexpr (std::is_same_v<O, T>)
        return true;
    else if constexpr (std::is_void_v<O> || std::is_void_v<T>)
        return false;
    else if constexpr (std::is_same_v<O, void *>)
        return std::is_pointer_v<T> || std::is_same_v<T, CUdeviceptr>;
    else if constexpr (std::is_pointer_v<O> && std::is_pointer_v<T>)
        return agree<std::remove_pointer_t<O>, std::remove_pointer_t<T>>() ||
               (std::is_same_v<O, const void *> && std::is_same_v<T, void *>);
    else if constexpr (std::is_class_v<O> && std::is_class_v<T>)
        return sizeof(O) == sizeof(T) && alignof(O) == alignof(T);
    else
        return std::is_integral_v<O> && std::is_enum_v<T> && sizeof(O) == sizeof(T);
}

template <class Ours> struct declared;
template <class Result, class... Parameters> struct declared<Result(Parameters...)> {
    template <class TheirResult, class... Theirs>
    static constexpr bool matches(TheirResult (*)(Theirs...)) {
        if constexpr (sizeof...(Parameters) != sizeof...(Theirs))
            return false;
        else
            return agree<Result, TheirResult>() && (agree<Parameters, Theirs>() && ...);
    }
};

static_assert(!declared<int(int *, int)>::matches(cuDeviceTotalMem), "a wrong size is caught");
static_assert(!declared<int(size_t *)>::matches(cuDeviceTotalMem), "a wrong count is caught");

// A header may rename a function with a macro, and dlsym would then find its older form.
#define EXPANDED(name) #name
#define CHECK_FUNCTION(result, name, written, parameters)                                          \
    static_assert(declared<result parameters>::matches(name), written);                            \
    static_assert(std::string_view(EXPANDED(name)) == written, written " has been renamed");
