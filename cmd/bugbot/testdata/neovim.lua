-- What a user does in Neovim, for TestNeovim. An error ends it with status 1.

local function shown()
  local places = {}
  for _, d in ipairs(vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })) do
    table.insert(places, ('%d:%d-%d'):format(d.lnum + 1, d.col, d.end_col))
  end
  table.sort(places)
  return table.concat(places, ' ')
end

local function await(what, holds)
  assert(vim.wait(30000, holds, 10), ('waited in vain for %s; the diagnostics are at "%s"'):format(what, shown()))
end

local function expect(places)
  await(places, function() return shown() == places end)
end

local function act(line, words)
  vim.api.nvim_win_set_cursor(0, { line, 2 })
  vim.lsp.buf.code_action({ apply = true, filter = function(a) return a.title:find(words, 1, true) end })
end

vim.cmd.edit(vim.fn.fnameescape(arg[1]))
expect('2:2-19 9:0-8')

vim.api.nvim_buf_set_lines(0, 0, 0, true, { '# a', '# b' })
vim.cmd.write()
expect('11:0-8 4:2-19')

vim.api.nvim_win_set_cursor(0, { 4, 2 })
local client = vim.lsp.get_clients({ name = 'bugbot' })[1]
local hover = client:request_sync('textDocument/hover', vim.lsp.util.make_position_params(0, client.offset_encoding), 30000, 0)
assert(hover.result.contents.value:find('A caller gets a bad size.', 1, true), vim.inspect(hover))

act(4, 'intended behaviour')
expect('11:0-8')

vim.api.nvim_buf_set_lines(0, 0, 0, true, { '# unsaved' })
expect('12:0-8')
act(12, 'prove and fix')
await('the fix', function() return vim.fn.getline(12) == 'name=even' end)
vim.cmd.wall()
expect('')

client:stop()
await('the server to end', function() return #vim.lsp.get_clients({ name = 'bugbot' }) == 0 end)
