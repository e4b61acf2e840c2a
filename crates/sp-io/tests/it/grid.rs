use sp_io::table::{Grid, Value};

/// The row that is refused, of rows with spaces between them.
fn refused(text: &str) -> Option<usize> {
    let rows = Vec::from_iter(text.split(' ').map(|row| Vec::from_iter(row.split(','))));
    let grid = Grid::new(rows.len(), rows[0].len(), |row, column| Value::of(rows[row][column]));
    grid.check(|_| false).err().map(|(row, _)| row)
}

#[test]
fn totals_are_found_at_either_end() {
    assert_eq!(refused("a,1,2 b,2,2 a,4,5 Total,7,9"), Some(3));
    assert_eq!(refused("all,7,9 a,1,2 b,2,2 a,4,5"), Some(0));
    assert_eq!(refused("a,1,2 b,2,2 a,4,5 ,7,9 Source,,"), Some(3));
    // A mean beside a sum, and a sum of rounded amounts.
    assert_eq!(refused("100,1 200,2 300,3 200,4 200,5 1001,3"), Some(5));
}

#[test]
fn a_sum_by_chance_is_no_total() {
    for text in ["1 2 3", "1,1 2,2 3,3", "1,0 0,1 0,0 1,1", "1,5 1,6 1,7 3,8", "1,1 -1,-1 2,2 2,2"]
    {
        assert_eq!(refused(text), None, "{text}");
    }
    assert_eq!(refused("a,1,2 Total,7,9 b,2,2 a,4,5"), None);
}

#[test]
fn names_above_numbers_are_a_second_header() {
    assert_eq!(refused("first,mean a,1 b,2 a,4"), Some(0));
    assert_eq!(refused("a,many b,1 b,2 a,4 a,many"), None);
}

#[test]
fn a_counter_is_found_in_any_order() {
    let value =
        |row: usize, column: usize| [row + 5, row * 7 % 30, 2 * row, row / 2][column] as f64;
    let grid = Grid::new(30, 4, |row, column| value(row, column).into());
    assert_eq!(
        [0, 1, 2, 3].map(|column| grid.counts_from(column)),
        [Some(5.0), Some(0.0), None, None]
    );
    assert_eq!([2, 3].map(|column| grid.tells_rows_apart(column)), [true, false]);
    assert_eq!(Grid::new(5, 1, |row, column| value(row, column).into()).counts_from(0), None);
}
