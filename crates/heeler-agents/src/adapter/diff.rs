//! An edit as a person reads it.

/// One hunk, from the first line that differs to the last. It takes linear time for any two texts.
pub fn unified(path: &str, old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let same = |(old, new): &(&&str, &&str)| old == new;
    let head = old.iter().zip(&new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let [old, new] = [&old[head..old.len() - tail], &new[head..new.len() - tail]];
    let range =
        |lines: &[&str]| format!("{},{}", head + usize::from(!lines.is_empty()), lines.len());
    let marked = |mark: char, lines: &[&str]| -> String {
        lines.iter().map(|line| format!("{mark}{}\n", line.trim_end_matches('\n'))).collect()
    };
    let header = format!("--- {path}\n+++ {path}\n@@ -{} +{} @@\n", range(old), range(new));
    header + &marked('-', old) + &marked('+', new)
}
