//! Items of 8, 12 and 24 bytes. They hold wrapping integers, so that results can be compared exactly.

use core::array::from_fn;

use gpu_kernels::{
    inputs::Pair,
    map_kernel,
    ops::{Map, Operator},
    reduce_by_key_kernel, reduce_kernel, scan_kernel, segmented_reduce_kernel, select_kernel,
};
use warpkit_device::plain;

/// The function `x -> (scale | 1) * x + shift`. An odd factor never wipes out what came before.
#[plain]
#[derive(Debug, PartialEq)]
pub struct Affine {
    scale: u32,
    shift: u32,
}

/// A point in space.
#[plain]
#[derive(Debug, PartialEq)]
pub struct Point([u32; 3]);

/// A box along the axes.
#[plain]
#[derive(Debug, PartialEq)]
pub struct Bounds {
    low: [u32; 3],
    high: [u32; 3],
}

/// Composes functions, adds points and encloses boxes.
#[derive(Clone, Copy)]
pub struct Merge;

impl Operator<Affine> for Merge {
    fn combine(first: Affine, then: Affine) -> Affine {
        let scale = then.scale | 1;
        Affine {
            scale: scale.wrapping_mul(first.scale | 1),
            shift: scale.wrapping_mul(first.shift).wrapping_add(then.shift),
        }
    }
}

impl Operator<Point> for Merge {
    const COMMUTATIVE: bool = true;

    fn combine(Point(a): Point, Point(b): Point) -> Point {
        Point(from_fn(|axis| a[axis].wrapping_add(b[axis])))
    }
}

impl Operator<Bounds> for Merge {
    const COMMUTATIVE: bool = true;

    fn combine(a: Bounds, b: Bounds) -> Bounds {
        Bounds {
            low: from_fn(|axis| a.low[axis].min(b.low[axis])),
            high: from_fn(|axis| a.high[axis].max(b.high[axis])),
        }
    }
}

/// Whether a point's first coordinate is under its last.
#[plain]
pub struct AboveDiagonal;

impl Map<Point> for AboveDiagonal {
    type Output = bool;

    fn map(self, Point([x, _, z]): Point, _: usize) -> bool {
        x < z
    }
}

/// A third of a turn about the diagonal.
#[plain]
pub struct Turn;

impl Map<Point> for Turn {
    type Output = Point;

    fn map(self, Point([x, y, z]): Point, _: usize) -> Point {
        Point([y, z, x])
    }
}

/// The box around one point.
#[plain]
pub struct Enclose;

impl Map<Point> for Enclose {
    type Output = Bounds;

    fn map(self, Point(point): Point, _: usize) -> Bounds {
        Bounds { low: point, high: point }
    }
}

/// The cross product.
#[plain]
pub struct Cross;

impl Map<Pair<Point, Point>> for Cross {
    type Output = Point;

    fn map(self, Pair(Point(a), Point(b)): Pair<Point, Point>, _: usize) -> Point {
        let area =
            |i: usize, j: usize| a[i].wrapping_mul(b[j]).wrapping_sub(a[j].wrapping_mul(b[i]));
        Point([area(1, 2), area(2, 0), area(0, 1)])
    }
}

reduce_kernel!(reduce_affine: Affine, Merge);
reduce_kernel!(reduce_point: Point, Merge);
reduce_kernel!(reduce_bounds: Bounds, Merge);
reduce_kernel!(enclose_points: Point, Enclose, Merge);
reduce_kernel!(add_crosses: Pair<Point, Point>, Cross, Merge);
scan_kernel!(scan_affine: Affine, Merge);
scan_kernel!(scan_point: Point, Merge);
scan_kernel!(scan_bounds: Bounds, Merge);
reduce_by_key_kernel!(by_key_point: u32, Point, Merge);
segmented_reduce_kernel!(segmented_point: Point, Merge);
segmented_reduce_kernel!(enclose_segments: Point, Enclose, Merge);
select_kernel!(select_point: Point, AboveDiagonal);
map_kernel!(map_point: Point, Turn);
map_kernel!(cross_points: Pair<Point, Point>, Cross);
