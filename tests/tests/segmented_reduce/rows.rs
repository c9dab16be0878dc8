//! The rows of a matrix.

use std::fmt::Debug;

use gpu_kernels::{
    ops::Operator,
    segmented_reduce::{Bounded, SegmentedReduceKernel},
};
use test_kernels::segments::{Join, Locate, Product, Span};
use tests::{Guarded, Outcome, is_slow, on_each_device, property, random};
use warpkit::{
    Stream, f16,
    ops::{Sum, Widen},
};

use crate::{each_segment, offsets_of};

#[test]
fn nan_wins_only_in_its_own_row() {
    on_each_device(|stream| {
        let (items, mut output) = (stream.upload(&[4.0, f32::NAN, 9.0, 2.0])?, stream.allocate(2)?);
        stream.row_max(&items, 2, &mut output)?;
        assert!(matches!(stream.download(&output)?[..], [first, 9.0] if first.is_nan()));
        stream.row_min(&items, 2, &mut output)?;
        assert!(matches!(stream.download(&output)?[..], [first, 2.0] if first.is_nan()));
        Ok(())
    });
}

/// Shapes for each way to share rows out: by tile, by team, by warp, by block and among blocks.
fn row_shapes(stream: &Stream) -> Vec<(usize, usize)> {
    let mut shapes = vec![(3, 0), (2100, 1), (700, 3), (70, 31), (33, 127), (37, 129), (9, 300)];
    shapes.extend([(19, 513), (3, 513), (2, 2049), (1, 9001), (2, 17_000)]);
    if !is_slow(stream) {
        let columns = [1, 3, 32, 127, 128, 255, 513, 1500, 8193, 100_003, 3_000_001];
        shapes.extend(columns.map(|columns| (3_000_001 / columns, columns)));
    }
    shapes
}

#[test]
fn rows_of_any_length_keep_their_order() {
    on_each_device(|stream| {
        for (shift, (rows, columns)) in row_shapes(stream).into_iter().enumerate() {
            let labels: Vec<_> = (0..rows * columns).map(|i| (i / columns) as u32).collect();
            let (input, mut output) =
                (Guarded::upload(stream, shift, &labels)?, Guarded::garbage(stream, 1, rows)?);
            let empty = Span { label: 7, start: 7, end: 7 };
            stream.row_map_reduce(Locate, Join, input.input(), columns, empty, output.output())?;
            for (label, found) in (0..).zip(output.download(stream)?) {
                let [start, end] = [label, label + 1].map(|row| row * columns as u32);
                assert_eq!(found, if columns == 0 { empty } else { Span { label, start, end } });
            }
        }
        Ok(())
    });
}

#[test]
fn row_sums_match_at_any_alignment() {
    fn check<T, Wide>(
        stream: &Stream,
        (rows, columns): (usize, usize),
        shift: usize,
        item: fn(u8) -> T,
    ) -> Outcome
    where
        T: Bounded<Wide = Wide>,
        Wide: warpkit::Pod + PartialEq + Debug + From<T> + std::iter::Sum,
        Sum: SegmentedReduceKernel<T, Widen>,
    {
        let items = random(6, rows * columns, |random| item(random.u8(..)));
        let (input, mut sums) =
            (Guarded::upload(stream, shift, &items)?, Guarded::garbage(stream, 1, rows)?);
        stream.row_sum(input.input(), columns, sums.output())?;
        let sum = |row: &[T]| row.iter().map(|&item| Wide::from(item)).sum();
        let expected: Vec<Wide> = each_segment(&items, &offsets_of(0, vec![columns; rows]), sum);
        assert!(sums.download(stream)? == expected, "{rows} × {columns}, {shift} items in");
        Ok(())
    }
    on_each_device(|stream| {
        for (shift, shape) in row_shapes(stream).into_iter().enumerate() {
            check(stream, shape, shift, |byte| byte)?;
            check(stream, shape, shift, |byte| f16::from(byte as i8 % 4))?;
        }
        property(stream, 16, (1..40usize, 1..700usize, 0..17usize), |(rows, columns, shift)| {
            check(stream, (rows, columns), shift, f64::from)
        });
        Ok(())
    });
}

#[test]
fn items_that_are_less_aligned_than_their_size_work() {
    on_each_device(|stream| {
        let mut words = random(7, 1 + 4 * 1200, |random| random.u32(..));
        // An odd diagonal and an even corner keep a long product from wrapping to zero.
        words[1..].chunks_mut(4).for_each(|m| (m[0], m[2], m[3]) = (m[0] | 1, m[2] & !1, m[3] | 1));
        let (input, mut output) = (stream.upload(&words)?, stream.allocate(2)?);
        let (input, items) = (input.slice(1..).cast::<[u32; 4]>(), words[1..].as_chunks().0);
        stream.row_reduce(Product, input, 600, [0; 4], &mut output)?;
        let product =
            |items: &[[u32; 4]]| items.iter().copied().fold([1, 0, 0, 1], Product::combine);
        assert_eq!(stream.download(&output)?, each_segment(items, &[0, 600, 1200], product));
        Ok(())
    });
}
