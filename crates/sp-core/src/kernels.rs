//! Dense vector arithmetic, with the vector instructions chosen at run time.
//!
//! Sums run in a fixed order and without fused multiply-adds, so every machine gets the same bits.

use fearless_simd::{Level, dispatch};

/// Independent partial sums: enough to fill two of the widest registers.
const LANES: usize = 16;

/// The dot product of two slices of the same length.
#[inline]
pub fn dot<T: Copy + Into<f64>>(a: &[f64], b: &[T]) -> f64 {
    assert_eq!(a.len(), b.len());
    dispatch!(Level::new(), _simd => dot_in_lanes(a, b))
}

/// `y += scale * x`, for slices of the same length.
#[inline]
pub fn axpy<T: Copy + Into<f64>>(y: &mut [f64], scale: f64, x: &[T]) {
    assert_eq!(y.len(), x.len());
    dispatch!(Level::new(), _simd => {
        for (y, &x) in y.iter_mut().zip(x) {
            *y += scale * x.into();
        }
    })
}

#[inline(always)]
fn dot_in_lanes<T: Copy + Into<f64>>(a: &[f64], b: &[T]) -> f64 {
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane].into();
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| a * b.into()).sum();
    sums.iter().sum::<f64>() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_match_plain_loops_at_every_length() {
        for length in 0..70 {
            let a: Vec<f64> = (0..length).map(|k| f64::from(k) - 20.0).collect();
            let b: Vec<f32> = (0..length).map(|k| (k % 7) as f32 * 0.5).collect();
            let plain: f64 = a.iter().zip(&b).map(|(a, &b)| a * f64::from(b)).sum();
            assert_eq!(dot(&a, &b), plain);

            let mut sum = a.clone();
            axpy(&mut sum, -2.0, &b);
            let plain: Vec<f64> = a.iter().zip(&b).map(|(a, &b)| a - 2.0 * f64::from(b)).collect();
            assert_eq!(sum, plain);
        }
    }
}
