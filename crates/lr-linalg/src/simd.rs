//! One vector of eight doubles on every processor, so that each kernel is written once.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable, cast};

/// Doubles in a [`Lane`].
pub const LANES: usize = 8;
/// Rotations by 0 to 4 bring each element of a lane to meet every other.
pub(crate) const ROTATIONS: usize = LANES / 2 + 1;

/// Eight doubles that fill one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lane(pub [f64; LANES]);

impl Lane {
    /// All zeros.
    pub const ZERO: Self = Self([0.0; LANES]);
}

/// An instruction set. Its methods are fast only when inlined under `dispatch!`.
pub(crate) trait Isa: Copy {
    type V: Pod;
    /// Whether sixteen vectors fit in registers with room to spare.
    const ROOMY: bool;

    fn splat(self, x: f64) -> Self::V;
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    /// `c + a·b`
    fn fma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    /// `c − a·b`
    fn fnma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    /// `1/√a` where `a > floor`, and 0 elsewhere.
    fn inverse_root_above(self, a: Self::V, floor: Self::V) -> Self::V;
    fn transpose(self, rows: [Self::V; LANES]) -> [Self::V; LANES];
    /// Element `i` of result `k` is element `(i + k) mod 8` of `v`.
    fn rotations(self, v: Self::V) -> [Self::V; ROTATIONS];
    /// Element `i` of the result is the sum of `rows[i]`.
    fn sums(self, rows: [Self::V; LANES]) -> Self::V;

    /// Starts to bring a value into the second-level cache. Any address will do.
    #[inline(always)]
    fn prefetch(self, _address: *const f64) {}

    #[inline(always)]
    fn zero(self) -> Self::V {
        self.splat(0.0)
    }

    #[inline(always)]
    fn load(self, lane: &Lane) -> Self::V {
        cast(*lane)
    }

    #[inline(always)]
    fn store(self, v: Self::V) -> Lane {
        cast(v)
    }

    #[inline(always)]
    fn sum(self, v: Self::V) -> f64 {
        total(self.store(v).0)
    }
}

#[inline(always)]
fn total([a, b, c, d, e, f, g, h]: [f64; LANES]) -> f64 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Plain arrays, which the compiler maps to the baseline vectors (SSE2, NEON).
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Isa for Portable {
    type V = [f64; LANES];
    const ROOMY: bool = false;

    #[inline(always)]
    fn splat(self, x: f64) -> Self::V {
        [x; LANES]
    }
    #[inline(always)]
    fn add(self, a: Self::V, b: Self::V) -> Self::V {
        std::array::from_fn(|i| a[i] + b[i])
    }
    #[inline(always)]
    fn mul(self, a: Self::V, b: Self::V) -> Self::V {
        std::array::from_fn(|i| a[i] * b[i])
    }
    #[inline(always)]
    fn fma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        std::array::from_fn(|i| c[i] + a[i] * b[i])
    }
    #[inline(always)]
    fn fnma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        std::array::from_fn(|i| c[i] - a[i] * b[i])
    }
    #[inline(always)]
    fn inverse_root_above(self, a: Self::V, floor: Self::V) -> Self::V {
        std::array::from_fn(|i| if a[i] > floor[i] { 1.0 / a[i].sqrt() } else { 0.0 })
    }
    #[inline(always)]
    fn transpose(self, rows: [Self::V; LANES]) -> [Self::V; LANES] {
        std::array::from_fn(|i| std::array::from_fn(|j| rows[j][i]))
    }
    #[inline(always)]
    fn rotations(self, v @ [a, b, c, d, e, f, g, h]: Self::V) -> [Self::V; ROTATIONS] {
        [
            v,
            [b, c, d, e, f, g, h, a],
            [c, d, e, f, g, h, a, b],
            [d, e, f, g, h, a, b, c],
            [e, f, g, h, a, b, c, d],
        ]
    }
    #[inline(always)]
    fn sums(self, rows: [Self::V; LANES]) -> Self::V {
        rows.map(total)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86;

/// The instruction set in use.
#[derive(Clone, Copy)]
pub(crate) enum Level {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    Portable,
}

pub(crate) static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    {
        let cap = std::env::var("LR_SIMD").unwrap_or_default();
        match (cap.as_str(), pulp::x86::V4::try_new(), pulp::x86::V3::try_new()) {
            ("portable", ..) => {}
            ("avx2", _, Some(isa)) | (_, None, Some(isa)) => return Level::Avx2(isa),
            (_, Some(isa), _) => return Level::Avx512(isa),
            _ => {}
        }
    }
    Level::Portable
});

/// The kernels in use: `avx512`, `avx2` or `portable`.
///
/// The widest that the processor has is chosen, unless the environment variable `LR_SIMD` names a
/// narrower one.
pub fn instruction_set() -> &'static str {
    match *LEVEL {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        Level::Portable => "portable",
    }
}

/// Makes a closure `FnOnce` only. Any other kind is called through a shim that may not be inlined,
/// and would then be compiled without the instruction set.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn once<T, F: FnOnce() -> T>(closure: F) -> F {
    closure
}

/// Compiles `$body` once per instruction set, and runs the one in use.
macro_rules! dispatch {
    (|$isa:ident| $body:expr) => {
        match *$crate::simd::LEVEL {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512($isa) => $isa.vectorize($crate::simd::once(
                #[inline(always)]
                || $body,
            )),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2($isa) => $isa.vectorize($crate::simd::once(
                #[inline(always)]
                || $body,
            )),
            $crate::simd::Level::Portable => {
                let $isa = $crate::simd::Portable;
                $body
            }
        }
    };
}

/// Starts to bring a value into the second-level cache, on x86. Any address will do.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

/// Runs plain loops, compiled for the [`instruction_set`] in use. Mark `body` and all that it
/// calls `#[inline(always)]`, or they are compiled without it.
#[inline(always)]
pub fn vectorized<T>(body: impl FnOnce() -> T) -> T {
    dispatch!(|_isa| body())
}
