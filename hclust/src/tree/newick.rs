//! The Newick text format, which phylogenetics software reads.

use std::fmt::{self, Display, Formatter};

use crate::error::{Error, Result};
use crate::tree::Tree;

impl Tree {
    /// The tree in Newick format, with observations named by their numbers.
    ///
    /// A branch's length is the difference in height between its ends, so it is negative where heights
    /// decrease.
    pub fn to_newick(&self) -> String {
        Newick { tree: self, name: |observation, out: &mut Formatter| write!(out, "{observation}") }
            .to_string()
    }

    /// The tree in Newick format, with a name for each observation, quoted where the format needs it.
    ///
    /// ```
    /// let tree = hclust::linkage_condensed(&[7.0, 9.0, 2.0], hclust::Method::Single)?;
    /// assert_eq!(tree.to_newick_named(&["fox", "grey wolf", "dog"])?, "(fox:7,('grey wolf':2,dog:2):5);");
    /// # Ok::<(), hclust::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one name for each observation.
    pub fn to_newick_named(&self, names: &[impl AsRef<str>]) -> Result<String> {
        if names.len() != self.observations() {
            return Err(Error::LengthMismatch {
                what: "names",
                expected: self.observations(),
                found: names.len(),
            });
        }
        let name = |observation: usize, out: &mut Formatter| {
            let name = names[observation].as_ref();
            // A bare underscore would be read back as a space.
            if name.is_empty() || name.contains(|c: char| c.is_whitespace() || "()[]':;,_\"".contains(c)) {
                write!(out, "'{}'", name.replace('\'', "''"))
            } else {
                out.write_str(name)
            }
        };
        Ok(Newick { tree: self, name }.to_string())
    }
}

struct Newick<'a, F> {
    tree: &'a Tree,
    name: F,
}

enum Step {
    Node(usize),
    /// The length of the branch just written, and the delimiter that follows it.
    Length(f64, char),
}

impl<F: Fn(usize, &mut Formatter) -> fmt::Result> Display for Newick<'_, F> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut stack = vec![Step::Node(self.tree.root())];
        while let Some(step) = stack.pop() {
            match step {
                Step::Length(length, delimiter) if length == 0.0 || (1e-5..1e16).contains(&length.abs()) => {
                    write!(out, ":{length}{delimiter}")?;
                }
                Step::Length(length, delimiter) => write!(out, ":{length:e}{delimiter}")?,
                Step::Node(node) => match self.tree.merge_of(node) {
                    None => (self.name)(node, out)?,
                    Some(merge) => {
                        out.write_str("(")?;
                        for (child, delimiter) in [(merge.right, ')'), (merge.left, ',')] {
                            let length = merge.height - self.tree.height_of(child);
                            stack.extend([Step::Length(length, delimiter), Step::Node(child)]);
                        }
                    }
                },
            }
        }
        out.write_str(";")
    }
}
