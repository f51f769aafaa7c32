<?php
// The database is in memory, so each run of `migrate` would run this again.

return new class extends Illuminate\Database\Migrations\Migration {
    public function up(): void
    {
        note('done migration');
    }
};
