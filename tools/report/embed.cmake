# Writes report_page.h: page.html with its scripts in place, split where the data goes.
function(marvio_embed_report target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  find_file(CHART_JS_FILE chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
            DOC "Chart.js 3 or 4, from the package libjs-chart.js")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
               ${CHART_JS_FILE} ${folder}/page.html ${folder}/charts.js ${folder}/scene.js
               ${folder}/report.js)
  file(READ ${CHART_JS_FILE} CHART_LIBRARY)
  file(READ ${folder}/charts.js CHARTS_JS)
  file(READ ${folder}/scene.js SCENE_JS)
  file(READ ${folder}/report.js REPORT_JS)
  file(READ ${folder}/page.html page)
  set(DATA ")page\";\ninline constexpr char kReportAfterData[] = R\"page(")
  file(CONFIGURE OUTPUT generated/report_page.h @ONLY CONTENT
       "#pragma once\ninline constexpr char kReportBeforeData[] = R\"page(${page})page\";\n")
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
