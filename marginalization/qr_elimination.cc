#include <Eigen/QR>

#include "marvio/marginalization/information.h"

namespace marvio {
namespace {

// Columns have unit length, so a pivot is the share of a column that earlier ones cannot explain.
constexpr double kSmallestPivot = 1e-9;

using PivotedQr = Eigen::ColPivHouseholderQR<Eigen::MatrixXd>;

Eigen::MatrixXd ColumnsOf(const SquareRoot& joint, const Layout& blocks) {
  Eigen::MatrixXd columns(joint.jacobian.rows(), blocks.dimension());
  for (const Layout::Run& run : blocks.SharedWith(joint.layout)) {
    columns.middleCols(run.here, run.size) = joint.jacobian.middleCols(run.there, run.size);
  }
  return columns;
}

// Scales the columns to unit length, and returns the lengths that they had.
Eigen::VectorXd NormalizeColumns(Eigen::MatrixXd& columns) {
  Eigen::VectorXd lengths = columns.colwise().norm();
  for (int i = 0; i < columns.cols(); ++i) {
    if (lengths[i] > 0) columns.col(i) /= lengths[i];
  }
  return lengths;
}

Eigen::Index RankOf(const PivotedQr& qr) {
  return (qr.matrixQR().diagonal().array().abs() > kSmallestPivot).count();
}

}  // namespace

SquareRoot EliminateByQr(const SquareRoot& joint, const Layout& staying) {
  Eigen::MatrixXd leaving =
      ColumnsOf(joint, joint.layout.Select([&](BlockId id) { return !staying.Find(id); }));
  Eigen::MatrixXd rows = ColumnsOf(joint, staying);
  Eigen::MatrixXd residual = joint.residual;
  NormalizeColumns(leaving);
  const Eigen::VectorXd lengths = NormalizeColumns(rows);

  // The leaving blocks can zero the first `rank` rotated rows. The others are the marginal.
  Eigen::Index left = rows.rows();
  if (leaving.size() > 0) {
    const PivotedQr qr(leaving);
    rows.applyOnTheLeft(qr.householderQ().transpose());
    residual.applyOnTheLeft(qr.householderQ().transpose());
    left -= RankOf(qr);
  }
  if (left == 0 || rows.cols() == 0) return {staying, Eigen::MatrixXd(0, rows.cols()), {}};

  // A second QR packs them into one row for each direction that holds information.
  const PivotedQr qr(rows.bottomRows(left));
  Eigen::MatrixXd packed = residual.bottomRows(left);
  packed.applyOnTheLeft(qr.householderQ().transpose());
  const Eigen::Index rank = RankOf(qr);
  const Eigen::MatrixXd triangle = qr.matrixQR().topRows(rank).triangularView<Eigen::Upper>();
  return {staying, triangle * qr.colsPermutation().transpose() * lengths.asDiagonal(),
          packed.topRows(rank)};
}

}  // namespace marvio
