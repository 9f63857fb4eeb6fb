//! Terms, reducers, subscripts and sizes.

use crate::harness::case;

#[test]
fn each_term_sums_its_own_indices() {
    let layer = |text| case(text).array("W", &[2, 3], &[1.0, 0.0, -1.0, 1.0, 1.0, 1.0]).array("B", &[2], &[1.0, 10.0]);
    layer("Y[i] = W[i, j] X[j] + B[i].").gives("Y = [-1, 16]");
    layer("Y[i] = relu(W[i, j] X[j]). Y[i] += relu(B[i]).").gives("Y = [0, 16]");
    layer("Y[j, i] = W[i, j] + B[i].").gives("Y = [[2, 11], [1, 11], [0, 11]]");
    layer("Y[i] avg= W[i, j] + B[i].").gives("Y = [0.5, 5.5]");
    layer("Y[j] prod= W[i, j] + X[j].").gives("Y = [1, 0, -3]");
    layer("Y[j] min= W[i, j] X[j].").gives("Y = [1, 0, -3]");
    case("S = X[i] E(c, d).").gives("S = 12");
}

#[test]
fn diagonals_touch_no_other_cell() {
    let cells: Vec<_> = (0..12).map(f64::from).collect();
    case("Y[i] = T[i, i, j].").array("T", &[2, 2, 3], &cells).gives("Y = [3, 30]");
    case("Y[i] = M[i, i].").array("M", &[2, 2], &[1.0, f64::INFINITY, f64::NAN, 2.0]).gives("Y = [1, 2]");
    case("D[i, i] = X[i].").gives("D = [[1, 0, 0], [0, 2, 0], [0, 0, 3]]");
}

#[test]
fn an_empty_fold_is_its_identity() {
    let empty = |text| case(text).array("A", &[1, 0], &[]).array("B", &[0, 2], &[]);
    empty("Y[i, k] = A[i, j] B[j, k].").gives("Y = [[0, 0]]");
    empty("Y[i] max= A[i, j]. Z[i] min= A[i, j]. P[i] prod= A[i, j]. M[i] avg= A[i, j].")
        .gives("Y = [-inf]; Z = [inf]; P = [1]; M = [0]");
}

#[test]
fn a_false_fact_annihilates_infinity() {
    case("Y[x] = E(x, y) V[y].").array("V", &[3], &[f64::NAN, 2.0, f64::INFINITY]).gives("Y = [2, inf, 0]");
    case("Out[x] = E(x, y). Share[x, y] = E(x, y) / Out[x]. Share(2, y)?").gives("Share = [0, 0, 0]");
}

#[test]
fn extremes_propagate_nan() {
    case("A max= V[i]. B min= V[i].").array("V", &[3], &[1.0, f64::NAN, 3.0]).gives("A = NaN; B = NaN");
}

#[test]
fn a_body_reads_zero_outside_an_axis() {
    case("Y[t] = X[t-1]. Z[t] = X[*t+2].").gives("Y = [0, 1, 2]; Z = [3, 0, 0]");
    case("N[t] = -X[t]. Y[t] max= N[t] + N[t-1]. Y?").gives("Y = [0, -1, -2]");
    case("U[x] = X[x/2].").gives("U = [1, 1, 2, 2, 3, 3]");
    case("Y[j] = X[j=1:3]. Z[k] = X[2*k]. W[k] = X[2*k+1].").gives("Y = [2, 3]; Z = [1, 3]; W = [2, 0]");
}

#[test]
fn windows_slide() {
    let filter = |text| case(text).array("K", &[2], &[10.0, 1.0]).array("V", &[5], &[1.0, 2.0, 3.0, 4.0, 5.0]);
    filter("Y[x] = X[x+d] K[d].").gives("Y = [12, 23]");
    filter("Y[x] = X[d+x] K[d].").gives("Y = [12, 23]");
    filter("Y[x] = X[x+d-1] K[d].").gives("Y = [1, 12, 23]");
    filter("Y[x] = X[x-d] K[d].").gives("Y = [10, 21, 32]");
    filter("Y[x] = V[2*x+d] K[d].").gives("Y = [12, 34]");
    filter("@size w = 2. A[x] = X[x]. Y[x] max= A[x+w]. Y?").gives("Y = [2, 3]");
    filter("Y[x+d] = X[x] K[d].").gives("Y = [10, 21, 32, 3]");
    filter("Y[x+d] avg= X[x] K[d].").gives("Y = [10, 10.5, 16, 3]");
}

#[test]
fn a_head_writes_only_where_it_points() {
    case("Y[t+1] = X[t].").gives("Y = [0, 1, 2]");
    case("Y[j=1:4] = X[j].").gives("Y = [0, 1, 2, 3]");
    case("H[0] = X[i]. Y[i] = H[i] X[i]. H?").gives("H = [6, 0, 0]");
    case("Y[2*k] = X[k]. Y[2*k+1] = -X[k].").gives("Y = [1, -1, 2, -2, 3, -3]");
    case("Y[t+1] max= -X[t].").gives("Y = [0, -1, -2]");
    case("Y[t+1] prod= X[t]. Y[2] prod= 5.").gives("Y = [0, 1, 10]");
    case("Y[t+1] avg= X[t]. Y[2] avg= 6.").gives("Y = [0, 1, 4]");
    case("Y[t] min= X[t]. Y[1] min= -1.").gives("Y = [1, -1, 3]");
}

#[test]
fn a_stride_in_a_head_pools() {
    let pool = |text| case(text).array("V", &[4], &[-1.0, -2.0, 3.0, 5.0]);
    pool("P[x/2] = V[x] + 1.").gives("P = [-1, 10]");
    pool("P[x/2] max= V[x].").gives("P = [-1, 5]");
    pool("P[x/2] avg= V[x].").gives("P = [-1.5, 4]");
    pool("P[x/2] = V[x]. Q[u] = relu(P[u]). Q?").gives("Q = [0, 8]");
}

#[test]
fn an_index_takes_its_size_from_axes_then_namesakes_then_declarations() {
    case("A[i] = X[i]. B[i] = Z[i].").array("Z", &[2], &[4.0, 5.0]).gives("A = [1, 2, 3]; B = [4, 5]");
    case("A[i] = X[i]. B[i] = 7. B?").options(|options| options.sizes = vec![("i".into(), 2)]).gives("B = [7, 7, 7]");
    case("B[t] = 7.").options(|options| options.sizes = vec![("t".into(), 2)]).gives("B = [7, 7]");
    case("A[i] = X[i]. C[i] = X[i=0:1]. B[i] = 7. @size i = 2. B?").gives("B = [7, 7]");
    case("W[0] = 1. W[2] = 5. W[2] = 0.5.").gives("W = [1, 0, 5.5]");
    case(r#"W["b"] = 1. W["a"] = 2. N = size(x). Y[x] = W[x]. N? Y?"#).gives("N = 2; Y = {a: 2, b: 1}");
}

#[test]
fn rows_of_numbers_add_up() {
    case("Y[x] = W[x, y].").rows("W", "a b 1.5; a c 2; a b 1; d b 4").gives("Y = {a: 4.5, d: 4}");
    case("Y[x] = W[x, y].").rows("W", "a b; a b").gives("Y = {a: 2}");
    case("Y[x] = W(x, y).").rows("W", "a b; a b").gives("Y = {a: 1}");
    case("Y[i] = W[i, j] X[j].").rows("W", "a 0 2; a 2 1").gives("Y = {a: 5}");
}

#[test]
fn a_dot_marks_the_axis_to_normalise() {
    let scores = |text| case(text).array("S", &[2, 2], &[0.0, 0.0, 0.0, 3_f64.ln()]);
    scores("P[a, b] = softmax(S[a, b]).").gives("P = [[0.5, 0.5], [0.25, 0.75]]");
    scores("P[a., b.] = softmax(S[a, b.]).").gives("P = [[0.5, 0.25], [0.5, 0.75]]");
    scores("P[a, b] = 2 softmax(a: S[a, b]).").gives("P = [[1, 0.5], [1, 1.5]]");
    case("Y[i] = lnorm(X[i]).").gives("Y = [-1.2247, 0, 1.2247]");
}

#[test]
fn nothing_outside_recursion_sees_a_passing_value() {
    case("J[i] = X[i]. S[] = J[i]. R[] = reciprocal(S[]). P[i] = J[i] R[]. P?").gives("P = [0.1667, 0.3333, 0.5]");
    case("A[i] = X[i]. B[i] = sign(A[i]). B?").array("X", &[1], &[1e-10]).gives("B = [1]");
}
