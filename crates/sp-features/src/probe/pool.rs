//! Attention without weights: each patch of a picture joins those like it.
//! Costs O(patches² × channels).

use rayon::prelude::*;

use crate::kernels::{ALIGN, Rows, add_scaled, multiply, softmax};

/// Of the softmax over cosines by which a patch joins those like it.
const TEMPERATURE: f32 = 0.12;
/// The patches whose cosines are held at once.
const BLOCK: usize = 48;

/// Replaces each vector by a weighted mean of those like it in the picture. That keeps what an
/// object's patches share, so few examples of a class go further.
pub fn pool(values: &mut [f32], channels: usize) {
    let count = values.len() / channels;
    let (padded_count, padded_channels) =
        (count.next_multiple_of(ALIGN), channels.next_multiple_of(ALIGN));
    let (mut mean, mut vectors) = (vec![0.0; channels], vec![0.0; count * padded_channels]);
    for (vector, padded) in values.chunks(channels).zip(vectors.chunks_mut(padded_channels)) {
        add_scaled(&mut mean, 1.0 / count as f32, vector);
        padded[..channels].copy_from_slice(vector);
    }
    let mut transposed = vec![0.0; channels * padded_count];
    for (patch, direction) in values.chunks_mut(channels).enumerate() {
        add_scaled(direction, -1.0, &mean);
        let scale = (TEMPERATURE * direction.iter().map(|value| value * value).sum::<f32>()
            + 1e-20)
            .sqrt()
            .recip();
        for (channel, value) in direction.iter_mut().enumerate() {
            *value *= scale;
            transposed[channel * padded_count + patch] = *value;
        }
    }
    values.par_chunks_mut(BLOCK * channels).for_each(|block| {
        let mut shares = vec![0.0; block.len() / channels * padded_count];
        multiply(Rows::dense(block, channels), &transposed, padded_count, &mut shares);
        shares.chunks_mut(padded_count).for_each(|shares| softmax(&mut shares[..count]));
        let mut means = vec![0.0; block.len() / channels * padded_channels];
        multiply(
            Rows { values: &shares, stride: padded_count, depth: count },
            &vectors,
            padded_channels,
            &mut means,
        );
        for (vector, mean) in block.chunks_mut(channels).zip(means.chunks(padded_channels)) {
            vector.copy_from_slice(&mean[..channels]);
        }
    });
}

#[test]
fn patches_join_those_like_them() {
    let mut found = [5.0, 0.1, 5.0, -0.1, -5.0, 2.0, -5.0, 2.2];
    pool(&mut found, 2);
    let expected = [5.0, 0.0, 5.0, 0.0, -5.0, 2.1, -5.0, 2.1];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3), "{found:?}");
}
