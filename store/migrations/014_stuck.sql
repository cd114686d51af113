-- +goose Up

-- Most unfinished tasks are open, in no plan, and were never claimed. Those cannot be stuck, so the desk and the list
-- of stuck tasks should not have to pass them.
DROP INDEX tasks_unfinished;
CREATE INDEX tasks_under_way ON tasks (author_id, id)
    WHERE state IN ('open', 'blocked', 'claimed', 'submitted', 'failed')
        AND (state <> 'open' OR attempt > 0 OR need <> '' OR mode = 'plan' OR workflow ? 'name');
