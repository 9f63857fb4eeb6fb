//! Index arrays, searches and declared reducers.

use crate::harness::{Case, case};

/// Five edges over three nodes, and a fourth node that has none.
fn graph(text: &str) -> Case {
    case(&format!("Src[e] = [0, 2, 1, 0, 1]. Dst[e] = [0, 0, 1, 2, 2]. V[i] = [1, 2, 4, 8]. @size i = 4. {text}"))
}

const MEAN: &str =
    "@reducer mean(x) identity(s = 0, n = 0) lift(x, 1) combine(s + s', n + n') finalize(s / max(n, 1)).";

#[test]
fn a_body_gathers() {
    graph("Y[e] = V[Src[e]] - V[Dst[e]]. Y?").gives("Y = [0, 3, 0, -3, -2]");
    graph("Y = V[Src[e]]. Y?").gives("Y = 10");
    graph("Y[e] = V[Src[Dst[e]]]. Y?").gives("Y = [1, 1, 4, 2, 2]");
    let matrix = "M[a, b] = [[1, 2, 3], [4, 5, 6]]. Y?";
    case(&format!("K[n] = [2, 0]. Y[n] = M[n, K[n]]. {matrix}")).gives("Y = [3, 4]");
    case(&format!("K[n] = [2, 2, 0]. Y[a, n] = M[a, K[n]]. {matrix}")).gives("Y = [[3, 3, 1], [6, 6, 4]]");
    case(&format!("K[n] = [2, 0]. Y[n] = M[n+1, K[n]] + M[0, K[n]]. {matrix}")).gives("Y = [9, 1]");
    case(&format!("K[n, end] = [[1, 2], [0, 1]]. Y[n] = M[K[n, 0], K[n, 1]]. {matrix}")).gives("Y = [6, 2]");
    case("K[a, b] = [[2, 0], [1, 1]]. Y[b, a] = X[K[a, b]]. Y?").gives("Y = [[3, 2], [1, 2]]");
    case("Y[n] = X[K[n]]. Y?").array("K", &[0], &[]).gives("Y = []");
}

#[test]
fn a_head_folds_what_falls_on_one_cell() {
    let folded = |reducer| graph(&format!("Y[Dst[e]] {reducer}= -V[Src[e]]. Y(i)?"));
    folded("sum").gives("Y = [-5, -2, -3, 0]");
    folded("max").gives("Y = [-1, -2, -1, 0]");
    folded("min").gives("Y = [-4, -2, -2, 0]");
    folded("avg").gives("Y = [-2.5, -2, -1.5, 0]");
    folded("prod").gives("Y = [4, -2, 2, 0]");
    graph("Y[Dst[e]] = V[Src[e]] where Src[e] != Dst[e]. Y[i] = V[i]. Y?").gives("Y = [5, 2, 7, 8]");
    case("K[n] = [1, 1, 0]. Y[n, K[n]] = X[n]. @size c = 2. Y(n, c)?").gives("Y = [[0, 1], [0, 2], [3, 0]]");
}

#[test]
fn repeated_edges_add_up_in_a_matrix_and_in_a_semiring() {
    let edges = "Src[e] = [0, 0, 1]. Dst[e] = [1, 1, 0]. @size i = 2.";
    case(&format!("{edges} A[Src[e], Dst[e]] = X[e]. A(i, j)? @size j = 2.")).gives("A = [[0, 3], [3, 0]]");
    let roads = "Road(Src[e], Dst[e]) <- X[e]. Way(i, k) <- Road(i, j), Road(j, k). @semiring min-plus. Way?";
    case(&format!("{edges} {roads}")).gives("Way = {0 0: 4, 1 1: 4}");
}

#[test]
fn an_array_that_equals_an_index_is_a_condition() {
    graph("Y[i] max= V[Src[e]] where Dst[e] = i. Y?").gives("Y = [4, 2, 2, -inf]");
    case("K[n] = [1, 0.5, 7, -1, 1]. Y[i] = (i = K[n]). @size i = 2. Y?").gives("Y = [0, 2]");
}

#[test]
fn a_position_outside_the_axis_is_an_error() {
    let message = "test.tl:1:10: 'K' holds a position outside 'X', whose axis has 3 positions, numbered from 0";
    for position in [3.0, -1.0, 4_294_967_296.0] {
        case("Y[n] = X[K[n]].").array("K", &[2], &[0.0, position]).gives(message);
    }
}

#[test]
fn a_recursion_may_follow_its_own_pointers() {
    case("P[i] = [0, 0, 1, 2, 4, 4]. @initial Root[i] = P[i]. Root[i] = Root[Root[i]]. Root?")
        .gives("Root = [0, 0, 0, 0, 4, 4]");
}

#[test]
fn a_search_finds_the_rows_of_a_compressed_matrix() {
    let rows = "Col[e] = [0, 2, 1, 0, 1]. Row[e] = search(r: Start[r], e). Y[Row[e]] = X[Col[e]]. @size i = 4.";
    case(&format!("Start[r] = [0, 2, 2, 3, 5]. {rows} Row? Y(i)?")).gives("Row = [0, 0, 2, 3, 3]; Y = [4, 0, 2, 3]");
    case("V[v] = [0.5, 1, 2.5, 9]. Y[v] = search(i: X[i], V[v]). Y?").gives("Y = [-1, 0, 1, 2]");
    case("Y = search(i: -X[i], 1).").gives("test.tl:1:5: the list of this search does not ascend");
}

#[test]
fn a_declared_reducer_folds_wherever_a_built_in_one_does() {
    graph(&format!("Y[Dst[e]] mean= V[Src[e]]. Y(i)? {MEAN}")).gives("Y = [2.5, 2, 1.5, 0]");
    graph(&format!("{MEAN} Y[i] mean= V[Src[e]] where Dst[e] = i, e > 0. Y?")).gives("Y = [4, 2, 1.5, 0]");
    case(&format!("{MEAN} Y[i] = 1 + mean(j: X[j] + X[i] where E(j, i)). Y?")).gives("Y = [1, 4, 6]");
    case(&format!("{MEAN} Y mean= X[i]. Z[i] mean= 7 where X[i] > 1.")).gives("Y = 2; Z = [0, 7, 7]");
}

#[test]
fn a_declared_reducer_may_mix_its_states() {
    let second = "@reducer second(x) identity(a = -inf, b = -inf) lift(x, -inf)
                  combine(max(a, a'), (a > a') max(b, a') + (a <= a') max(a, b')) finalize(b).";
    graph(&format!("{second} Y second= V[i]. Z[Dst[e]] second= V[Src[e]]. Y? Z(i)?"))
        .gives("Y = 4; Z = [1, -inf, 1, -inf]");
}

#[test]
fn an_input_replaces_the_statements_of_a_parameter() {
    let program = "@parameter W[i] = [1, 1, 1]. Y = W[i] X[i] dropout(0.5). @loss Y. Y?";
    case(program).gives("Y = 6");
    case(program).array("W", &[3], &[0.0, 2.0, 0.0]).gives("Y = 4");
    case("W[0] = 5. W[1] = 6. @parameter W.").array("W", &[2], &[1.0, 2.0]).gives("W = [1, 2]");
}
