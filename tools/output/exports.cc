#include "marvio/tools/output/exports.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "marvio/tools/output/line_file.h"

namespace marvio {
namespace {

// Of a symmetric matrix, the format takes the lower triangle, column by column.
void WriteDenseMatrix(const ExportedSystem& system, const std::vector<double>& values, int cols,
                      const char* symmetry, const std::string& path) {
  LineFile file(path, ' ');
  file.Text("%%MatrixMarket matrix array real").Text(symmetry).EndLine();
  // The format allows no line of more than 1024 characters.
  for (int row = 1; const std::string& block : system.columns) {
    file.Text("%").Integer(row++).Text(block).EndLine();
  }
  file.Integer(system.rows).Integer(cols).EndLine();
  for (int col = 0; col < cols; ++col) {
    for (int row = col; row < system.rows; ++row) {
      file.Number(values[col * system.rows + row], 17).EndLine();
    }
  }
  file.Flush();
}

void WriteBlockTable(const ExportedSystem& system, const std::string& path) {
  LineFile file(path, ',');
  file.Text("block,column,size,leaves,x0,x").EndLine();
  for (const ExportedBlock& block : system.blocks) {
    file.Text(block.name).Integer(block.column).Integer(block.size).Integer(block.leaves);
    file.Text(fmt::format("{}", fmt::join(block.linearization_point, " ")));
    file.Text(fmt::format("{}", fmt::join(block.value, " "))).EndLine();
  }
  file.Flush();
}

}  // namespace

void WritePly(std::span<const MapPoint> points, const std::filesystem::path& file) {
  LineFile ply(file, ' ');
  ply.Text(fmt::format("ply\nformat ascii 1.0\nelement vertex {}\n"
                       "property float x\nproperty float y\nproperty float z\nend_header",
                       points.size()))
      .EndLine();
  for (const MapPoint& point : points) {
    for (const double coordinate : point.position) ply.Number(coordinate, 7);
    ply.EndLine();
  }
  ply.Flush();
}

void WriteLinearSystem(const ExportedSystem& system, const std::filesystem::path& stem) {
  WriteDenseMatrix(system, system.hessian, system.rows, "symmetric",
                   stem.string() + "_hessian.mtx");
  WriteDenseMatrix(system, system.gradient, 1, "general", stem.string() + "_gradient.mtx");
  WriteBlockTable(system, stem.string() + "_blocks.csv");
}

}  // namespace marvio
