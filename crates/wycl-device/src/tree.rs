//! Rust code as the macros keep it. It has no types: where it needs one, it has the number of an
//! [`Entry`](crate::entries::Entry).

#![allow(missing_docs, reason = "only the macros name these, and they mirror Rust's grammar")]

type Entry = usize;
type Local = usize;
type Label = usize;
type Line = u32;
type Node = &'static Expr;
type Text = &'static str;

pub struct Function {
    pub file: Text,
    pub line: Line,
    /// The numbers of all its variables are below this.
    pub locals: usize,
    pub parameters: &'static [Parameter],
    pub result: Entry,
    pub body: Expr,
}

pub struct Parameter {
    pub pattern: Pattern,
    /// That of what it refers to, if it is a reference. That of a slice is no type.
    pub ty: Entry,
    pub is_reference: bool,
    /// Whether it is a `&mut`.
    pub is_mutable: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Neg,
    Not,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

pub enum Expr {
    Unit,
    Bool(bool),
    /// Its type, and its digits in base 10.
    Literal(Entry, Text),
    /// The same under a cast to that type, and whether it is written as a float.
    CastLiteral(Entry, Text, bool, Line),
    Constant(Entry),
    /// The operator of a group algorithm, if that is no closure.
    Operator(Entry),
    Local(Local),
    None(Entry),
    Some(Node),
    Tuple(&'static [Expr]),
    Array(Entry, &'static [Expr]),
    Repeat(Entry, Node),
    /// Its fields, and what follows `..`.
    Struct(Entry, &'static [(Text, Expr)], Option<Node>),
    /// Its ends, and whether it includes the second.
    Range(Option<Node>, Option<Node>, bool),
    Closure(&'static [Pattern], Node),

    Field(Node, Text),
    Index(Node, Node, Line),
    Deref(Node),
    /// `&`.
    Share(Node),
    /// `&mut`.
    Borrow(Node),
    Assign(Node, Node),

    Cast(Entry, Node, Line),
    /// `from` or `into`.
    Convert(Entry, Node, Line),
    Unary(Op, Entry, Node, Line),
    Binary(Op, Entry, Node, Node, Line),
    /// `+=` and the like.
    Update(Op, Entry, Node, Node, Line),
    And(Node, Node),
    Or(Node, Node),
    /// What it calls, by entry and by name; any receiver; and the other arguments.
    Call(Entry, Text, Option<Node>, &'static [Expr], Line),
    /// A call that may be one of a library's free functions, with the type of its result.
    Library(Entry, Text, Entry, &'static [Expr], Line),
    /// A call of an inner closure.
    Apply(Local, &'static [Expr]),

    /// A statement, or one of the tests of an `if` or a guard.
    Let(&'static Pattern, Node),
    LetElse(&'static Pattern, Node, Node),
    /// A `let` with no value.
    Declare(&'static Pattern),
    /// The last expression gives its value.
    Block(&'static [Expr]),
    /// All of its tests must hold.
    If(&'static [Expr], Node, Node),
    Match(Node, &'static [Arm]),
    /// A `while` is one too, and so is a labelled block.
    Loop(Label, Node),
    For {
        label: Label,
        pattern: &'static Pattern,
        items: Node,
        body: Node,
        /// Whether its body has any `break`, `continue` or `return`.
        jumps: bool,
        line: Line,
    },
    Break(Label, Node),
    Continue(Label),
    Return(Node),
    Try(Node),
    /// `expect`, with its message.
    Expect(Node, Text, Line),
    Assert(Node, Text, Line),
    Panic(Text, Line),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: &'static [Expr],
    pub body: Expr,
}

pub enum Pattern {
    Any,
    /// `..`.
    Rest,
    /// A variable, whether it is `mut`, and what follows `@`.
    Bind(Local, bool, &'static Pattern),
    /// `&` or `&mut`.
    Read(&'static Pattern),
    /// A reference whose type is stated, with the entry for what it refers to.
    Typed(Entry, &'static Pattern),
    Literal(Text),
    Constant(Entry),
    /// An open end is `Any`.
    Range(&'static Pattern, &'static Pattern, bool),
    Or(&'static [Pattern]),
    None,
    Some(&'static [Pattern]),
    /// A tuple, a tuple struct, an array or a slice.
    Parts(&'static [Pattern]),
    Fields(&'static [(Text, Pattern)]),
}
