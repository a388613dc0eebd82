use proptest::prelude::*;

use super::*;

/// Follows the grammar, taking the given choices and then closing as soon as it can.
fn walk(choices: &[usize], texts: &[String]) -> Option<Vec<Token>> {
    let (mut cursor, mut tokens) = (Cursor::default(), Vec::new());
    for step in 0..400 {
        let allowed = cursor.allowed();
        let Some(&last) = allowed.last() else { return Some(tokens) };
        let choice = choices[step % choices.len()] + step / choices.len();
        let closing = step >= choices.len() && !matches!(last, Symbol::Form(_));
        let symbol = if closing { last } else { allowed[choice % allowed.len()] };
        cursor.advance(symbol).unwrap();
        tokens.push(match symbol {
            Symbol::Form(id) => Token::Form(id),
            Symbol::Text => Token::Text(texts[step % texts.len()].clone()),
            Symbol::Number => Token::Number(choice as u32),
            Symbol::Close => Token::Close,
        });
    }
    None
}

proptest! {
    #[test]
    fn any_decodable_program_checks_and_round_trips(
        choices in prop::collection::vec(0..5000usize, 1..30),
        texts in prop::collection::vec("(?s).{0,12}|[\"\\\\n\n ()]{1,6}", 1..4),
    ) {
        let Some(tokens) = walk(&choices, &texts) else { return Ok(()) };
        let tree = assemble(grammar(), &tokens).unwrap();
        prop_assert_eq!(&program(&tree.to_string()).unwrap(), &tree);
        prop_assert_eq!(linearise(&tree).unwrap(), tokens);
    }

    #[test]
    fn the_reader_never_panics(text in "[()\"\\\\a-z0-9 ]{0,40}") {
        prop_assert!(program(&text).map_or_else(|why| !why.0.is_empty(), |tree| !tree.head().is_empty()));
    }
}

#[test]
fn arguments_are_put_in_one_order() {
    let tree = program(r#"(create (at (pm 3)) (with "b") (title "tea") (on (friday)) (with "a"))"#).unwrap();
    assert_eq!(tree.to_string(), r#"(create (title "tea") (with "b") (with "a") (on friday) (at (pm 3)))"#);
}

#[test]
fn implied_parentheses_take_no_token() {
    assert_eq!(linearise(&program("(archive (nth 2))").unwrap()).unwrap().len(), 3);
}

#[test]
fn faults_are_named() {
    for (text, message) in [
        ("", "the program is empty"),
        ("(show", "`(show` is never closed"),
        ("(fly)", "the language has no `fly`"),
        ("(pm 3)", "`pm` is not a request"),
        ("(archive)", "`archive` needs Messages"),
        ("(archive tomorrow)", "`archive` can't take `tomorrow`: it takes Messages"),
        ("(create (on today) (on friday))", "`create` has no room for `on` again"),
        (&"(do ".repeat(100), "the program is nested more than 64 deep"),
    ] {
        assert_eq!(program(text).unwrap_err().0, message);
    }
}
