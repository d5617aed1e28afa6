// A scan's total as the words that memory would hold. A real shader has generated code in place of this file.

fn to_words(total: Total) -> TotalWords { return TotalWords(); }
fn from_words(words: TotalWords) -> Total { return Total(); }
