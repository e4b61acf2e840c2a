//! The flow solver's search for a cheapest path (Dijkstra, 1959), on prices that the potentials keep
//! from being negative. It costs O(k log k) for the k steps that it sees, whatever the network's size.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::residual::{NONE, Node, Residual};

/// The buffers of a search.
#[derive(Debug, Default)]
pub(super) struct Frontier {
    /// Distances are never negative, so their bits sort as they do.
    heap: BinaryHeap<Reverse<(u64, u32)>>,
    /// The nodes whose distance is final, nearest first.
    settled: Vec<u32>,
    reached: Vec<u32>,
}

impl Residual {
    /// Dijkstra's search, along the steps (`OUT`) or against them, for the nearest node that can
    /// settle `unit` of `start`'s imbalance. Moves the potentials so that the path's price is zero.
    pub(super) fn search<const OUT: bool>(&mut self, start: u32, unit: i64) -> Option<u32> {
        let Self { nodes, first, steps, frontier: Frontier { heap, settled, reached }, .. } = self;
        let (nodes, steps) = (&mut nodes[..], &steps[..]);
        heap.clear();
        settled.clear();
        settled.push(start);
        nodes[start as usize].distance = 0.0;
        let (mut end, mut end_distance) = (NONE, f64::INFINITY);

        let mut scanned = 0;
        while let Some(&tail) = settled.get(scanned) {
            scanned += 1;
            let Node { potential, distance: here, .. } = nodes[tail as usize];
            let range = first[tail as usize]..first[tail as usize + 1];
            for (step, via) in steps[range.start as usize..range.end as usize].iter().zip(range) {
                if OUT && step.room < unit {
                    continue;
                }
                let head = &mut nodes[step.head as usize];
                let price = step.cost + (potential - head.potential);
                let price = if OUT { price } else { -price };
                let distance = if price > 0.0 { here + price } else { here };
                if (distance >= head.distance) | (distance >= end_distance)
                    || !OUT && steps[step.twin as usize].room < unit
                {
                    continue;
                }
                (head.distance, head.via) = (distance, via);
                reached.push(step.head);
                if head.open || head.surplus::<OUT>() <= -unit {
                    (end, end_distance) = (step.head, distance);
                    if distance == here {
                        break;
                    }
                } else if distance == here {
                    // Ties skip the heap, and are crossed breadth first.
                    settled.push(step.head);
                } else {
                    heap.push(Reverse((distance.to_bits(), step.head)));
                }
            }
            if end_distance <= here {
                break;
            }
            while scanned == settled.len()
                && let Some(Reverse((bits, node))) = heap.pop()
                && f64::from_bits(bits) < end_distance
            {
                if nodes[node as usize].distance.to_bits() == bits {
                    settled.push(node);
                }
            }
        }

        if end != NONE {
            for &node in settled.iter() {
                let node = &mut nodes[node as usize];
                let lead = end_distance - node.distance;
                node.potential += if OUT { -lead } else { lead };
            }
        }
        for node in reached.drain(..).chain([start]) {
            nodes[node as usize].distance = f64::INFINITY;
        }
        (end != NONE).then_some(end)
    }
}
