//! The fairness test and the percentile, on simulated dice.

use crate::odds::analysis::{FALSE_ALARMS, Height, Throws, is_suspect, unevenness};
use crate::roll::{FaceSource, Random};
use crate::rules::faces::Faces;
use crate::syntax::tree::FaceRun;

fn numbered(sides: i64) -> Faces {
    Faces::numbered(sides).unwrap()
}

fn weighted(weights: &[u64]) -> Faces {
    Faces::listed((1..).zip(weights).map(|(face, &weight)| FaceRun { low: face, high: face, weight }))
        .unwrap()
}

/// Throws `real` and takes it for `claimed`.
fn history(claimed: &Faces, real: &Faces, count: usize, random: &mut Random) -> (f64, Height) {
    let (mut throws, mut height) = (Throws::new(claimed).unwrap(), Height::default());
    (0..count).for_each(|_| height += throws.add(random.throw(real).unwrap()));
    (unevenness(&throws.cells).unwrap(), height)
}

/// Within three standard errors.
#[track_caller]
fn assert_rate(hits: usize, tries: usize, rate: f64) {
    let expected = tries as f64 * rate;
    assert!(
        (hits as f64 - expected).abs() < 3.0 * (expected * (1.0 - rate)).sqrt(),
        "{hits}, not {expected}"
    );
}

#[test]
fn fair_dice_raise_the_alarm_at_its_stated_rate() {
    const TRIES: usize = 4_000;
    let mut random = Random::seeded(1);
    for dice in [
        &[(numbered(20), 50)][..],
        &[(numbered(100), 3_000)],
        &[(weighted(&[1, 2, 3]), 60)],
        &[(numbered(6), 40), (numbered(8), 30), (numbered(12), 30), (Faces::FUDGE, 80)],
    ] {
        let mut alarms = 0;
        for _ in 0..TRIES {
            let chances = dice.iter().map(|(die, count)| history(die, die, *count, &mut random).0);
            alarms += usize::from(is_suspect(chances.fold(1.0, f64::min), dice.len()));
        }
        assert_rate(alarms, TRIES, FALSE_ALARMS);
    }
}

#[test]
fn a_loaded_die_is_caught() {
    let mut random = Random::seeded(2);
    let mut thrice_twenty = [1; 20];
    thrice_twenty[19] = 3;
    for (sides, real, count) in [
        (20, weighted(&thrice_twenty), 400),
        (6, weighted(&[1, 1, 1, 1, 1, 2]), 400),
        (20, numbered(19), 1_000),
    ] {
        let caught =
            (0..40).filter(|_| is_suspect(history(&numbered(sides), &real, count, &mut random).0, 1));
        assert!(caught.count() >= 38, "d{sides}");
    }
}

#[test]
fn fair_dice_reach_each_percentile_as_often_as_it_says() {
    let mut random = Random::seeded(3);
    for die in [numbered(20), numbered(1_000), Faces::pair(6, 6).unwrap(), weighted(&[3, 1, 2, 1, 1])] {
        let mut throws = Throws::new(&die).unwrap();
        let mut percentile = |_| {
            let mut height = Height::default();
            (0..40).for_each(|_| height += throws.add(random.throw(&die).unwrap()));
            height.percentile()
        };
        let all: Vec<f64> = (0..3_000).map(&mut percentile).collect();
        for share in [0.05, 0.3, 0.95] {
            assert_rate(all.iter().filter(|&&percentile| percentile < share).count(), all.len(), share);
        }
    }
    assert!(history(&numbered(20), &numbered(12), 40, &mut random).1.percentile() < 0.01);
}
