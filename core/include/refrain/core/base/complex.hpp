#pragma once

#include <cmath>
#include <concepts>
#include <iosfwd>

#include <refrain/core/base/portability.hpp>

namespace refrain {

/// A complex number that kernels can compute with, laid out as `std::complex` is. Its functions are
/// those of `<complex>`, but are found by argument-dependent lookup: write `abs(z)`, not
/// `std::abs(z)`. Division, `abs` and `sqrt` overflow only if their result does. Infinite arguments
/// get none of C's special treatment.
template <std::floating_point T>
class alignas(2 * sizeof(T)) Complex {
 public:
  /// The type of each part.
  using value_type = T;

  /// Zero.
  Complex() = default;
  /// Makes a number from its real and imaginary parts.
  REFRAIN_FUNCTION constexpr Complex(T real, T imaginary = 0) : re_(real), im_(imaginary) {}
  /// Converts from a `std::complex` or a Complex of another precision. It is explicit if it
  /// narrows.
  template <class Other>
    requires requires(const Other& z) { z.real() + z.imag(); }
  REFRAIN_FUNCTION constexpr explicit(sizeof(Other) > 2 * sizeof(T)) Complex(const Other& z)
      : re_(static_cast<T>(z.real())), im_(static_cast<T>(z.imag())) {}

  /// The real part.
  REFRAIN_FUNCTION constexpr T real() const { return re_; }
  /// The imaginary part.
  REFRAIN_FUNCTION constexpr T imag() const { return im_; }
  REFRAIN_FUNCTION constexpr T& real() { return re_; }
  REFRAIN_FUNCTION constexpr T& imag() { return im_; }

  REFRAIN_FUNCTION friend constexpr Complex operator+(Complex z) { return z; }
  REFRAIN_FUNCTION friend constexpr Complex operator-(Complex z) { return {-z.re_, -z.im_}; }
  REFRAIN_FUNCTION friend constexpr Complex operator+(Complex a, Complex b) {
    return {a.re_ + b.re_, a.im_ + b.im_};
  }
  REFRAIN_FUNCTION friend constexpr Complex operator-(Complex a, Complex b) {
    return {a.re_ - b.re_, a.im_ - b.im_};
  }
  REFRAIN_FUNCTION friend constexpr Complex operator*(Complex a, Complex b) {
    return {a.re_ * b.re_ - a.im_ * b.im_, a.re_ * b.im_ + a.im_ * b.re_};
  }
  REFRAIN_FUNCTION friend constexpr Complex operator*(Complex z, T x) {
    return {z.re_ * x, z.im_ * x};
  }
  REFRAIN_FUNCTION friend constexpr Complex operator*(T x, Complex z) { return z * x; }
  REFRAIN_FUNCTION friend constexpr Complex operator/(Complex z, T x) {
    return {z.re_ / x, z.im_ / x};
  }
  /// Divides by Smith's method (CACM 5(8), 1962), which squares nothing.
  REFRAIN_FUNCTION friend Complex operator/(Complex a, Complex b) {
    if (b.im_ == 0) return a / b.re_;
    if (std::fabs(b.re_) < std::fabs(b.im_)) {
      a = {a.im_, -a.re_};
      b = {b.im_, -b.re_};
    }
    if (std::fabs(b.re_) > T(0.5)) {  // so that the sums below overflow only if the quotient does
      a = a * T(0.5);
      b = b * T(0.5);
    }
    const T ratio = b.im_ / b.re_;
    return Complex(a.re_ + a.im_ * ratio, a.im_ - a.re_ * ratio) / (b.re_ + b.im_ * ratio);
  }
  REFRAIN_FUNCTION constexpr Complex& operator+=(Complex z) { return *this = *this + z; }
  REFRAIN_FUNCTION constexpr Complex& operator-=(Complex z) { return *this = *this - z; }
  REFRAIN_FUNCTION constexpr Complex& operator*=(Complex z) { return *this = *this * z; }
  REFRAIN_FUNCTION constexpr Complex& operator*=(T x) { return *this = *this * x; }
  REFRAIN_FUNCTION Complex& operator/=(Complex z) { return *this = *this / z; }
  REFRAIN_FUNCTION friend constexpr bool operator==(Complex a, Complex b) {
    return a.re_ == b.re_ && a.im_ == b.im_;
  }

  REFRAIN_FUNCTION friend constexpr T real(Complex z) { return z.re_; }
  REFRAIN_FUNCTION friend constexpr T imag(Complex z) { return z.im_; }
  REFRAIN_FUNCTION friend constexpr Complex conj(Complex z) { return {z.re_, -z.im_}; }
  /// The square of the magnitude.
  REFRAIN_FUNCTION friend constexpr T norm(Complex z) { return z.re_ * z.re_ + z.im_ * z.im_; }
  REFRAIN_FUNCTION friend T abs(Complex z) { return std::hypot(z.re_, z.im_); }
  REFRAIN_FUNCTION friend T arg(Complex z) { return std::atan2(z.im_, z.re_); }
  /// Makes a number from its magnitude and its phase in radians.
  REFRAIN_FUNCTION static Complex polar(T radius, T angle) {
    return {radius * std::cos(angle), angle == 0 ? angle : radius * std::sin(angle)};
  }
  REFRAIN_FUNCTION friend Complex exp(Complex z) { return polar(std::exp(z.re_), z.im_); }
  REFRAIN_FUNCTION friend Complex log(Complex z) { return {std::log(abs(z)), arg(z)}; }
  REFRAIN_FUNCTION friend Complex sqrt(Complex z) {
    if (z == Complex()) return {0, z.im_};
    const bool large = std::fabs(z.re_) > 1 || std::fabs(z.im_) > 1;
    const Complex w = z * (large ? T(0.125) : T(8));  // away from overflow and underflow
    const T major = std::sqrt(abs(w) + std::fabs(w.re_)) * (large ? T(2) : T(0.25));
    const T minor = z.im_ / (2 * major);
    return z.re_ >= 0 ? Complex(major, minor)
                      : Complex(std::fabs(minor), std::copysign(major, z.im_));
  }
  REFRAIN_FUNCTION friend Complex pow(Complex z, Complex power) {
    if (power == Complex()) return 1;
    return z == Complex() && power.re_ > 0 ? z : exp(power * log(z));
  }
  REFRAIN_FUNCTION friend Complex sinh(Complex z) {
    return {std::sinh(z.re_) * std::cos(z.im_), std::cosh(z.re_) * std::sin(z.im_)};
  }
  REFRAIN_FUNCTION friend Complex cosh(Complex z) {
    return {std::cosh(z.re_) * std::cos(z.im_), std::sinh(z.re_) * std::sin(z.im_)};
  }
  REFRAIN_FUNCTION friend Complex sin(Complex z) {
    const Complex turned = sinh(Complex(-z.im_, z.re_));
    return {turned.im_, -turned.re_};
  }
  REFRAIN_FUNCTION friend Complex cos(Complex z) { return cosh(Complex(-z.im_, z.re_)); }

  /// Writes `(real,imag)`.
  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                      Complex z) {
    return out << '(' << z.re_ << ',' << z.im_ << ')';
  }

 private:
  T re_ = 0, im_ = 0;
};

}  // namespace refrain
