local lint = require("lint")

lint.linters.gmplint = {
  cmd = "gmplint",
  args = { "-format=editor" }, -- the file's name follows
  ignore_exitcode = true,
  parser = require("lint.parser").from_errorformat("%f:%l:%c: %m", {
    source = "gmplint",
    severity = vim.diagnostic.severity.WARN,
  }),
}
lint.linters_by_ft.go = { "gmplint" }

vim.api.nvim_create_autocmd({ "BufReadPost", "BufWritePost" }, {
  pattern = "*.go",
  callback = function() lint.try_lint("gmplint") end,
})
