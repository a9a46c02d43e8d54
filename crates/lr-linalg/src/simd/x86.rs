//! AVX-512 and AVX2, through pulp's safe wrappers.

use std::arch::x86_64::{__m256d, __m512d, _CMP_GT_OQ, _MM_HINT_T1};

use bytemuck::cast;
use pulp::x86::{V3, V4};

use super::{Isa, LANES, ROTATIONS};

/// The even and the odd elements of `a` and `b`, interleaved.
#[inline(always)]
fn weave_elements(isa: V4, a: __m512d, b: __m512d) -> [__m512d; 2] {
    [isa.avx512f._mm512_unpacklo_pd(a, b), isa.avx512f._mm512_unpackhi_pd(a, b)]
}

/// The even and the odd 128-bit quarters of `a`, then of `b`.
#[inline(always)]
fn weave_quarters(isa: V4, a: __m512d, b: __m512d) -> [__m512d; 2] {
    [isa.avx512f._mm512_shuffle_f64x2::<0x88>(a, b), isa.avx512f._mm512_shuffle_f64x2::<0xdd>(a, b)]
}

#[inline(always)]
fn add_pair(isa: V4, [a, b]: [__m512d; 2]) -> __m512d {
    Isa::add(isa, a, b)
}

impl Isa for V4 {
    type V = __m512d;
    const ROOMY: bool = true;

    #[inline(always)]
    fn prefetch(self, address: *const f64) {
        self.sse._mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[inline(always)]
    fn splat(self, x: f64) -> Self::V {
        self.avx512f._mm512_set1_pd(x)
    }
    #[inline(always)]
    fn add(self, a: Self::V, b: Self::V) -> Self::V {
        self.avx512f._mm512_add_pd(a, b)
    }
    #[inline(always)]
    fn mul(self, a: Self::V, b: Self::V) -> Self::V {
        self.avx512f._mm512_mul_pd(a, b)
    }
    #[inline(always)]
    fn fma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        self.avx512f._mm512_fmadd_pd(a, b, c)
    }
    #[inline(always)]
    fn fnma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        self.avx512f._mm512_fnmadd_pd(a, b, c)
    }
    #[inline(always)]
    fn inverse_root_above(self, a: Self::V, floor: Self::V) -> Self::V {
        let f = self.avx512f;
        let above = f._mm512_cmp_pd_mask::<_CMP_GT_OQ>(a, floor);
        f._mm512_maskz_div_pd(above, self.splat(1.0), f._mm512_sqrt_pd(a))
    }
    #[inline(always)]
    fn transpose(self, r: [Self::V; LANES]) -> [Self::V; LANES] {
        let [a0, a1] = weave_elements(self, r[0], r[1]);
        let [b0, b1] = weave_elements(self, r[2], r[3]);
        let [c0, c1] = weave_elements(self, r[4], r[5]);
        let [d0, d1] = weave_elements(self, r[6], r[7]);
        let ([e0, e2], [e1, e3]) = (weave_quarters(self, a0, b0), weave_quarters(self, a1, b1));
        let ([f0, f2], [f1, f3]) = (weave_quarters(self, c0, d0), weave_quarters(self, c1, d1));
        let ([t0, t4], [t1, t5]) = (weave_quarters(self, e0, f0), weave_quarters(self, e1, f1));
        let ([t2, t6], [t3, t7]) = (weave_quarters(self, e2, f2), weave_quarters(self, e3, f3));
        [t0, t1, t2, t3, t4, t5, t6, t7]
    }
    #[inline(always)]
    fn rotations(self, v: Self::V) -> [Self::V; ROTATIONS] {
        let (f, bits) = (self.avx512f, cast(v));
        [
            v,
            cast(f._mm512_alignr_epi64::<1>(bits, bits)),
            cast(f._mm512_alignr_epi64::<2>(bits, bits)),
            cast(f._mm512_alignr_epi64::<3>(bits, bits)),
            cast(f._mm512_alignr_epi64::<4>(bits, bits)),
        ]
    }
    #[inline(always)]
    fn sums(self, r: [Self::V; LANES]) -> Self::V {
        let a = add_pair(self, weave_elements(self, r[0], r[1]));
        let b = add_pair(self, weave_elements(self, r[2], r[3]));
        let c = add_pair(self, weave_elements(self, r[4], r[5]));
        let d = add_pair(self, weave_elements(self, r[6], r[7]));
        let first = add_pair(self, weave_quarters(self, a, b));
        let second = add_pair(self, weave_quarters(self, c, d));
        add_pair(self, weave_quarters(self, first, second))
    }
}

#[inline(always)]
fn transpose_four(isa: V3, [a, b, c, d]: [__m256d; 4]) -> [__m256d; 4] {
    let f = isa.avx;
    let (even_ab, odd_ab) = (f._mm256_unpacklo_pd(a, b), f._mm256_unpackhi_pd(a, b));
    let (even_cd, odd_cd) = (f._mm256_unpacklo_pd(c, d), f._mm256_unpackhi_pd(c, d));
    [
        f._mm256_permute2f128_pd::<0x20>(even_ab, even_cd),
        f._mm256_permute2f128_pd::<0x20>(odd_ab, odd_cd),
        f._mm256_permute2f128_pd::<0x31>(even_ab, even_cd),
        f._mm256_permute2f128_pd::<0x31>(odd_ab, odd_cd),
    ]
}

#[inline(always)]
fn sums_of_four(isa: V3, r: [[__m256d; 2]; 4]) -> __m256d {
    let f = isa.avx;
    let [a, b, c, d] = transpose_four(
        isa,
        [
            f._mm256_add_pd(r[0][0], r[0][1]),
            f._mm256_add_pd(r[1][0], r[1][1]),
            f._mm256_add_pd(r[2][0], r[2][1]),
            f._mm256_add_pd(r[3][0], r[3][1]),
        ],
    );
    f._mm256_add_pd(f._mm256_add_pd(a, b), f._mm256_add_pd(c, d))
}

#[inline(always)]
fn half_inverse_root(isa: V3, a: __m256d, floor: __m256d) -> __m256d {
    let f = isa.avx;
    let inverse = f._mm256_div_pd(f._mm256_set1_pd(1.0), f._mm256_sqrt_pd(a));
    f._mm256_and_pd(f._mm256_cmp_pd::<_CMP_GT_OQ>(a, floor), inverse)
}

impl Isa for V3 {
    type V = [__m256d; 2];
    const ROOMY: bool = false;

    #[inline(always)]
    fn prefetch(self, address: *const f64) {
        self.sse._mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[inline(always)]
    fn splat(self, x: f64) -> Self::V {
        [self.avx._mm256_set1_pd(x); 2]
    }
    #[inline(always)]
    fn add(self, a: Self::V, b: Self::V) -> Self::V {
        [self.avx._mm256_add_pd(a[0], b[0]), self.avx._mm256_add_pd(a[1], b[1])]
    }
    #[inline(always)]
    fn mul(self, a: Self::V, b: Self::V) -> Self::V {
        [self.avx._mm256_mul_pd(a[0], b[0]), self.avx._mm256_mul_pd(a[1], b[1])]
    }
    #[inline(always)]
    fn fma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        [self.fma._mm256_fmadd_pd(a[0], b[0], c[0]), self.fma._mm256_fmadd_pd(a[1], b[1], c[1])]
    }
    #[inline(always)]
    fn fnma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V {
        [self.fma._mm256_fnmadd_pd(a[0], b[0], c[0]), self.fma._mm256_fnmadd_pd(a[1], b[1], c[1])]
    }
    #[inline(always)]
    fn inverse_root_above(self, a: Self::V, floor: Self::V) -> Self::V {
        [half_inverse_root(self, a[0], floor[0]), half_inverse_root(self, a[1], floor[1])]
    }
    #[inline(always)]
    fn transpose(self, r: [Self::V; LANES]) -> [Self::V; LANES] {
        let mut out = r;
        for (half, top) in [(0, 0), (0, 4), (1, 0), (1, 4)] {
            let square = [r[top][half], r[top + 1][half], r[top + 2][half], r[top + 3][half]];
            for (i, row) in transpose_four(self, square).into_iter().enumerate() {
                out[4 * half + i][top / 4] = row;
            }
        }
        out
    }
    #[inline(always)]
    fn rotations(self, [a, b]: Self::V) -> [Self::V; ROTATIONS] {
        let f = self.avx;
        let (c, d) =
            (f._mm256_permute2f128_pd::<0x21>(a, b), f._mm256_permute2f128_pd::<0x21>(b, a));
        let by_one = [f._mm256_shuffle_pd::<5>(a, c), f._mm256_shuffle_pd::<5>(b, d)];
        let by_three = [f._mm256_shuffle_pd::<5>(c, b), f._mm256_shuffle_pd::<5>(d, a)];
        [[a, b], by_one, [c, d], by_three, [b, a]]
    }
    #[inline(always)]
    fn sums(self, [a, b, c, d, e, f, g, h]: [Self::V; LANES]) -> Self::V {
        [sums_of_four(self, [a, b, c, d]), sums_of_four(self, [e, f, g, h])]
    }
}
