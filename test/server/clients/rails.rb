# A Rails application around the manual's files. It migrates, loads its dump into an empty
# database, empties the tables and loads fixtures as Rails's tests do, and asks its routes
# for each path.
require "logger"
require "rails"
require "active_record/railtie"
require "action_controller/railtie"
require "rake"

class Shop < Rails::Application
  config.root = Dir.pwd
  config.eager_load = false
  config.secret_key_base = "test"
  config.logger = Logger.new(nil)
  config.hosts.clear
  instance_eval File.read("config/application.rb")
end

class Order < ActiveRecord::Base; end

class OrdersController < ActionController::API
  def show = render(json: { total: Order.find(params[:id]).total })
end

def check(condition) = condition || raise("check failed")

def rake(task)
  Rake::Task.tasks.each(&:reenable)
  Rake::Task[task].invoke
end

Shop.load_tasks
rake "db:migrate"
ActiveRecord::Base.connection.execute File.read("features.sql")
# schema.rb is incomplete, but must be valid Ruby.
schema = ActiveRecord::SchemaDumper.dump(ActiveRecord::Base.connection, StringIO.new).string
RubyVM::InstructionSequence.compile schema
%w[db:schema:dump db:purge db:schema:load].each { rake _1 }
Order.create!(total: 0)
rake "db:truncate_all"
rake "db:fixtures:load"

old = Order.create!(id: "01ARYZ6S41TSV4RRFFQ69G5FAV", total: 1)
order = Order.create!(total: 2)
check order.id.length == 26
check Order.where(id: [order.id, old.id]).order(:id).to_a == [old, order]
check Order.where("id >= ?::timestamptz", Time.utc(2020)).to_a == [order]
order.update!(total: 3)
check Order.order(:id).pluck(:total) == [1, 3]

ARGV.each { puts "status #{Rack::MockRequest.new(Rails.application).get(_1).status}" }
